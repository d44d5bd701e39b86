#pragma once

#include <map>

#include "sim/config/machine_spec.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// The machine as each layer sees it, since a layer may set its converters' bits.
class LayerSpecs {
public:
    LayerSpecs(const Graph& graph, const Config& config, Task task);

    /// With converters large enough for the finest layer.
    [[nodiscard]] const MachineSpec& machine() const { return specs_.at({}); }
    [[nodiscard]] const MachineSpec& of(const Layer& layer) const {
        return specs_.at({layer.dac_bits, layer.adc_bits});
    }
    /// Of laws that some layer's reads use outside their fitted range.
    [[nodiscard]] const std::set<std::string>& warnings() const { return warnings_; }

private:
    using Bits = std::optional<std::int64_t>;

    std::map<std::pair<Bits, Bits>, MachineSpec> specs_;
    std::set<std::string> warnings_;
};

}  // namespace crosstile
