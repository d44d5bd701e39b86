#include "sim/run/layer_specs.h"

#include "sim/config/parts.h"

namespace crosstile {

LayerSpecs::LayerSpecs(const Graph& graph, const Config& config, Task task)
    : warnings_(read_law_warnings(config, task)) {
    auto& footprint = (specs_[{}] = machine_spec(config, task)).tile.footprint;
    for (const Layer& layer : graph.layers) {
        const auto [entry, is_new] = specs_.try_emplace({layer.dac_bits, layer.adc_bits});
        if (is_new) {
            const Config own = with_converters(config, layer.dac_bits, layer.adc_bits);
            entry->second = machine_spec(own, task);
            const TileSpec sized = machine_spec(at_corner(own, own.corner), task).tile;
            for (const Component converter : {Component::adc, Component::dac}) {
                footprint[converter].area =
                    std::max(footprint[converter].area, sized.footprint[converter].area);
            }
            if (sized.wire_energy != entry->second.tile.wire_energy) {
                warnings_.insert("the lines' energy is that of dac.bits, not of each layer's bits");
            }
            warnings_.merge(read_law_warnings(own, task));
        }
    }
}

}  // namespace crosstile
