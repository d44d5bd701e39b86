#include "models/kinds/tiles/digital_array.h"

namespace crosstile {

void DigitalArrayModel::set_numerics(AnalogParameters& analog) const {
    analog.operands = widths_;
    for (ReadParameters* read : {&analog.forward, &analog.backward}) {
        *read = {.is_perfect = true, .noise_management = NoiseManagement::none};
    }
    analog.weights = {};
    analog.unit_cell = {};
    analog.masks_gradients = false;
    analog.device = analog.optimizer.fast_device = {.kind = DeviceKind::ideal};
    if (analog.optimizer.kind != OptimizerKind::none) {
        analog.optimizer.kind = OptimizerKind::sgd;
    }
}

void DigitalArrayModel::add_shared_keys(KeyList& keys, const Defaults& defaults) {
    keys.use({name_ + ".part"});
    keys.add(name_ + ".weight_bits", widths_.weight_bits)
        .range(2, 24)
        .doc(
            "Width of a weight, which is a signed integer times a power of two for its output. "
            "Unit: bits.");
    keys.add(name_ + ".input_bits", widths_.input_bits)
        .range(2, 24)
        .doc(
            "Width of an input or a gradient, which is a signed integer times a power of two for "
            "its vector. Unit: bits.");
    keys.add(name_ + ".frequency", frequency_, Dimension::frequency)
        .range(1, 1e15)
        .assumed(defaults.frequency)
        .doc("Clock frequency of the array.");
    keys.add(name_ + ".mac_energy", mac_energy_)
        .range(0, 1)
        .assumed(defaults.mac_energy)
        .doc("Energy of one multiply-accumulate.");
    keys.add(name_ + ".write_energy", write_energy_)
        .range(0, 1)
        .assumed(defaults.write_energy)
        .doc("Energy to load one weight, or to hand out one gradient.");
    keys.add(name_ + ".weight_area", weight_.area)
        .range(0, 1)
        .assumed(defaults.weight_area)
        .doc("Area of one stored weight with its share of the arithmetic.");
    keys.add(name_ + ".weight_leakage", weight_.leakage)
        .range(0, 1)
        .assumed(defaults.weight_leakage)
        .doc("Static power of one stored weight with its share of the arithmetic.");
}

Meter DigitalArrayModel::add_mac_meter(Meters& meters) const {
    return meters.add({.name = name_ + "_mac",
                       .component = name_,
                       .events = "MACs",
                       .rounds = "cycles",
                       .energy_keys = name_ + ".mac_energy",
                       .time_keys = name_ + ".frequency"},
                      {mac_energy_, cycle()});
}

Meter DigitalArrayModel::add_write_meter(Meters& meters) const {
    return meters.add({.name = name_ + "_write",
                       .component = name_,
                       .events = "weights",
                       .rounds = "cycles",
                       .energy_keys = name_ + ".write_energy",
                       .time_keys = name_ + ".frequency"},
                      {write_energy_, cycle()});
}

TileDesign DigitalArrayModel::with_footprint(const TileSpec& spec, double volatile_share) const {
    TileDesign tile;
    tile.footprint[name_] = spec.rows * spec.columns * weight_;
    tile.of_volatile_cells[name_] = volatile_share * tile.footprint[name_].leakage;
    return tile;
}

DigitalWork::DigitalWork(const TileRequest& request) {
    const BlockShape& shape = request.job.shape;
    const std::int64_t products = request.job.operation == TileOperation::update
                                      ? std::ssize(request.job.activity->updates)
                                      : std::ssize(request.reads) * shape.groups;
    vectors = static_cast<double>(products) / static_cast<double>(shape.groups);
    macs = products * shape.rows * shape.columns;
}

}  // namespace crosstile
