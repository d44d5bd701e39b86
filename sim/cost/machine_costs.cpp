#include "sim/cost/machine_costs.h"

#include "sim/config/parts.h"

namespace crosstile {

MachineCosts::MachineCosts(const Graph& graph, const Config& config, Task task,
                           const Meters& earlier)
    : warnings_(read_law_warnings(config, task)) {
    Meters rows = earlier;
    PerEnum<Component, Footprint> largest;
    for (const Layer& layer : graph.layers) {
        if ((!layer.dac_bits && !layer.adc_bits) || precision_of(layer)) {
            continue;
        }
        const Config own = with_converters(config, layer.dac_bits, layer.adc_bits);
        const auto design = std::make_shared<const MachineDesign>(
            machine_spec(own, task), analog_parameters(own, task), rows);
        rows = design->meters;
        precisions_[{layer.dac_bits, layer.adc_bits}] =
            std::make_shared<Precision>(Precision{design->parameters, design->spec.tile, design});
        // A part's law in bits gives an area only when the part is evaluated again.
        const MachineDesign sized(machine_spec(at_corner(own, own.corner), task),
                                  design->parameters);
        for (const Component converter : {Component::adc, Component::dac}) {
            largest[converter] = larger_of(largest[converter], sized.tile.footprint[converter]);
        }
        if (sized.spec.tile.wire_energy != design->spec.tile.wire_energy) {
            warnings_.insert("the lines' energy is that of dac.bits, not of each layer's bits");
        }
        warnings_.merge(read_law_warnings(own, task));
    }
    design_ = std::make_shared<MachineDesign>(machine_spec(config, task),
                                              analog_parameters(config, task), rows);
    for (const Component converter : {Component::adc, Component::dac}) {
        Footprint& own = design_->tile.footprint[converter];
        own = larger_of(own, largest[converter]);
    }
}

std::shared_ptr<const Precision> MachineCosts::precision_of(const Layer& layer) const {
    const auto own = precisions_.find({layer.dac_bits, layer.adc_bits});
    return own == precisions_.end() ? nullptr : own->second;
}

const Meters& MachineCosts::meters_of(const Layer& layer) const {
    const auto own = precision_of(layer);
    return own ? own->design->meters : design_->meters;
}

}  // namespace crosstile
