#include <fmt/format.h>

#include "models/chip/machine.h"
#include "models/fabric/bridged_memory.h"
#include "sim/io/text.h"
#include "sim/run/summary.h"

namespace crosstile {

void add_bridge_notes(const Machine& machine, RunReport& report) {
    for (const BridgeBase* bridge : machine.bridges()) {
        const Place& place = bridge->place();
        const std::string memory =
            fmt::format("the {} of {} {}", name_of(resource_kind_of(place)),
                        place.is_in_cluster() ? "cluster" : "chip", place.index);
        if (bridge->transactions() == 0) {
            report.warnings.push_back(fmt::format(
                "the bridge {} has no effect, since nothing uses {}", bridge->name(), memory));
            continue;
        }
        report.assumptions.push_back(
            fmt::format("The target {} times {}, in place of its keys for bandwidth and latency, "
                        "and has answered {} "
                        "transactions. The memory's energy is still the config's.",
                        bridge->target_name(), memory, with_commas(bridge->transactions())));
    }
}

}  // namespace crosstile
