#pragma once

#include <map>

#include "models/kinds/machine_design.h"
#include "sim/cost/machine_spec.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// A config's machine with every law applied, as each layer sees it: a layer may set its own
/// converters' bits.
class MachineCosts {
public:
    /// Meters keep the rows that they have in `earlier`.
    MachineCosts(const Graph& graph, const Config& config, Task task, const Meters& earlier = {});

    /// With converters large enough for the finest layer.
    [[nodiscard]] const MachineDesign& design() const { return *design_; }
    [[nodiscard]] const MachineSpec& spec() const { return design_->spec; }
    /// Null for a layer with the machine's own.
    [[nodiscard]] std::shared_ptr<const Precision> precision_of(const Layer& layer) const;
    [[nodiscard]] const Meters& meters_of(const Layer& layer) const;
    /// Every row that any layer has.
    [[nodiscard]] const Meters& all_meters() const { return design_->meters; }
    /// Of laws that some layer's reads use outside their fitted range.
    [[nodiscard]] const std::set<std::string>& warnings() const { return warnings_; }

private:
    using Bits = std::optional<std::int64_t>;

    std::shared_ptr<MachineDesign> design_;
    std::map<std::pair<Bits, Bits>, std::shared_ptr<const Precision>> precisions_;
    std::set<std::string> warnings_;
};

}  // namespace crosstile
