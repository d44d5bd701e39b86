#include <map>

#include "sim/compile/program.h"

namespace crosstile {

// Each memory is filled from address 0 without gaps, so what allocate_buffers found room for fits.
void assign_addresses(Program& program) {
    std::map<Place, std::uint64_t> next;
    const auto assign = [&](Region& region) {
        if (region.place.kind != Place::Kind::registers) {
            region.address = std::exchange(next[region.place], next[region.place] + region.bytes);
        }
    };
    for (Stream& stream : program.streams) {
        Region ring = stream.ring();
        assign(ring);
        stream.address = ring.address;
    }
    for (Actor& actor : program.actors) {
        for (auto* accesses : {&actor.reads, &actor.writes}) {
            for (Access& access : *accesses) {
                if (access.line_buffer) {
                    assign(*access.line_buffer);
                }
            }
        }
    }
    for (auto* regions : {&program.parameters, &program.stored_weights}) {
        for (Region& region : *regions) {
            assign(region);
        }
    }
}

}  // namespace crosstile
