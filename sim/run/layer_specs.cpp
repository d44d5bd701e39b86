#include "sim/run/layer_specs.h"

namespace crosstile {

LayerSpecs::LayerSpecs(const Graph& graph, const Config& config, Task task)
    : warnings_(read_law_warnings(config, task)) {
    SquareMetres& adc_area =
        (specs_[{}] = machine_spec(config, task)).tile.footprint[Component::adc].area;
    for (const Layer& layer : graph.layers) {
        const auto [entry, is_new] = specs_.try_emplace({layer.dac_bits, layer.adc_bits});
        if (is_new) {
            const Config own = with_converters(config, layer.dac_bits, layer.adc_bits);
            entry->second = machine_spec(own, task);
            adc_area = std::max(adc_area, entry->second.tile.footprint[Component::adc].area);
            warnings_.merge(read_law_warnings(own, task));
        }
    }
}

}  // namespace crosstile
