#include <algorithm>
#include <map>

#include "sim/compile/program.h"

namespace crosstile {
namespace {

/// Fills each memory from address 0. Without reuse it leaves no gap, so all that allocate_buffers
/// found room for fits.
class AddressBook {
public:
    AddressBook(const Target& target, const Program& program)
        : spec_(target.spec),
          reuses_room_(program.reuses_room),
          reuses_dram_(target.reuses_dram()) {}

    void assign(Region& region, Range levels) {
        if (region.place.kind == Place::Kind::registers) {
            return;
        }
        std::int64_t address = 0;
        if (reuses_room_ && (reuses_dram_ || region.place.kind != Place::Kind::dram)) {
            address = first_gap(region, levels);
        } else {
            address = std::exchange(next_[region.place], next_[region.place] + region.bytes);
        }
        region.address = static_cast<std::uint64_t>(address);
    }

private:
    struct Tenant {
        Range bytes;
        Range levels;
    };

    std::int64_t first_gap(const Region& region, Range levels) {
        std::vector<Tenant>& tenants = tenants_[region.place];  // by address
        std::int64_t address = 0;
        for (const Tenant& other : tenants) {
            if (other.levels.begin < levels.end && levels.begin < other.levels.end &&
                other.bytes.begin < address + region.bytes) {
                address = std::max(address, other.bytes.end);
            }
        }
        // Where the room is there but in pieces, the region overlaps others at the memory's end.
        const MemorySpec& memory = region.place.kind == Place::Kind::dram ? spec_.dram
                                   : region.place.is_in_cluster()         ? spec_.local_buffer
                                                                          : spec_.global_buffer;
        address = std::min(address, memory.bytes - region.bytes);
        tenants.insert(
            std::ranges::upper_bound(tenants, address, {},
                                     [](const Tenant& each) { return each.bytes.begin; }),
            {{address, address + region.bytes}, levels});
        return address;
    }

    const MachineSpec& spec_;
    bool reuses_room_;
    bool reuses_dram_;
    std::map<Place, std::int64_t> next_;
    std::map<Place, std::vector<Tenant>> tenants_;
};

}  // namespace

void assign_addresses(const Target& target, Program& program) {
    AddressBook book(target, program);
    const Range always{0, INT64_MAX};
    for (Stream& stream : program.streams) {
        Region ring = stream.ring();
        book.assign(ring, stream.levels);
        stream.address = ring.address;
    }
    for (Actor& actor : program.actors) {
        for (auto* accesses : {&actor.reads, &actor.writes}) {
            for (Access& access : *accesses) {
                if (access.line_buffer) {
                    book.assign(*access.line_buffer, program.levels_of(actor));
                }
            }
        }
        book.assign(actor.partial_sums, program.levels_of(actor));
        for (std::size_t site = 0; actor.cache && site < actor.cache->sites.size(); ++site) {
            book.assign(actor.cache->sites[site].region, always);
        }
    }
    for (auto* regions : {&program.parameters, &program.stored_weights}) {
        for (Region& region : *regions) {
            book.assign(region, always);
        }
    }
    for (auto& named : program.fold_room) {
        book.assign(named.second, always);
    }
}

}  // namespace crosstile
