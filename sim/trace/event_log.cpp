#include "sim/trace/event_log.h"

#include <fmt/core.h>

#include "sim/base/text.h"

namespace crosstile {

EventLog::EventLog(const std::filesystem::path& file, const Graph& graph)
    : output_(file), graph_(graph) {
    output_.stream() << "arrival_ns\tstart_ns\tend_ns\tresource\tlayer\tphase\tstep\tfirst_"
                        "vector\tenergy_j\tcounts\n";
}

void EventLog::collect(const Event& event, const Resource& resource) {
    const auto nanoseconds = [&](Ticks time) { return timebase_.seconds(time).value() * 1e9; };
    Joules energy;
    for (const Charge& charge : event.energy) {
        energy += charge.energy;
    }
    std::vector<std::string> counts;
    for (const Tally& tally : event.counts) {
        if (tally.amount != 0) {
            counts.push_back(fmt::format("{}={}", name_of(tally.what), tally.amount));
        }
    }
    output_.stream() << fmt::format(
        "{:.3f}\t{:.3f}\t{:.3f}\t{}\t{}\t{}\t{}\t{}\t{:.9g}\t{}\n",
        nanoseconds(event.service.arrival), nanoseconds(event.service.start),
        nanoseconds(event.service.end), resource.name,
        printable(graph_.layers[event.tag.layer].name), name_of(event.tag.phase), event.tag.step,
        event.tag.burst, energy.value(), joined(counts, " "));
}

}  // namespace crosstile
