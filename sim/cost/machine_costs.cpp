#include "sim/cost/machine_costs.h"

#include "sim/config/parts.h"

namespace crosstile {

MachineCosts::MachineCosts(const Graph& graph, const Config& config, Task task,
                           const Meters& earlier) {
    variants_[{}].warnings = read_law_warnings(config, task);
    Meters rows = earlier;
    for (std::size_t type = 0; type < config.type_count(); ++type) {
        add_variant({type}, config, task, rows);
        for (const Layer& layer : graph.layers) {
            if ((layer.dac_bits || layer.adc_bits) && layer.tile_type.value_or(type) == type) {
                add_variant(grade_of(layer, type, config), config, task, rows);
            }
        }
    }
    design_ = std::make_shared<const MachineDesign>(machine_spec(config, task),
                                                    analog_parameters(config, task), rows);
    variants_[{}].footprint = design_->tile.footprint;
}

void MachineCosts::add_variant(const TileGrade& grade, const Config& config, Task task,
                               Meters& rows) {
    if (variants_.contains(grade)) {
        return;
    }
    Config own = with_converters(config.of_type(grade.type), grade.dac_bits, grade.adc_bits);
    own.analog.bound_checker = config.analog.bound_checker;
    MachineSpec spec = machine_spec(config, task);
    spec.tile = machine_spec(own, task).tile;
    const auto design =
        std::make_shared<const MachineDesign>(spec, analog_parameters(own, task), rows);
    rows = design->meters;
    Variant& variant = variants_[grade] = {
        std::make_shared<Precision>(Precision{design->parameters, spec.tile, design}),
        design->tile.footprint, read_law_warnings(own, task)};
    if (grade.dac_bits || grade.adc_bits) {
        // A part's law in bits gives an area only when the part is evaluated again.
        const MachineDesign sized(machine_spec(at_corner(own, own.corner), task),
                                  design->parameters);
        variant.footprint = sized.tile.footprint;
        if (sized.spec.tile.wire_energy != spec.tile.wire_energy) {
            variant.warnings.insert(
                "the lines' energy is that of dac.bits, not of each layer's bits");
        }
    }
}

const MachineDesign& MachineCosts::design_of(const TileGrade& grade) const {
    const auto& precision = variants_.at(grade).precision;
    return precision ? *precision->design : *design_;
}

std::shared_ptr<const Precision> MachineCosts::precision_of(const TileGrade& grade) const {
    return variants_.at(grade).precision;
}

PerComponent<Footprint> MachineCosts::footprint_of(std::size_t type,
                                                   const std::set<TileGrade>& grades) const {
    PerComponent<Footprint> footprint = variants_.at({type}).footprint;
    for (const TileGrade& grade : grades) {
        for (const Component converter : {Component::adc, Component::dac}) {
            footprint[converter] =
                larger_of(footprint[converter], variants_.at(grade).footprint[converter]);
        }
    }
    return footprint;
}

std::int64_t MachineCosts::arrays_per_tile(std::size_t type) const {
    return traits_of(design_of({type}).parameters.optimizer).has_fast_array ? 2 : 1;
}

const std::set<std::string>& MachineCosts::warnings_of(const TileGrade& grade) const {
    return variants_.at(grade).warnings;
}

TileGrade grade_of(const Layer& layer, std::size_t type, const Config& config) {
    return has_digital_tiles(config.of_type(type).analog)
               ? TileGrade{type}
               : TileGrade{type, layer.dac_bits, layer.adc_bits};
}

}  // namespace crosstile
