#pragma once

#include <models/kinds/tile_model.h>

/// An SRAM array for inference that takes its inputs a bit at a time, and sums each column in a
/// tree of adders. Its products are exact. Its cost figures are made up for this example.
class AdderTreeTile : public crosstile::TileModel {
public:
    void add_keys(crosstile::KeyList& keys) override {
        keys.add("adder_tree.input_bits", input_bits_)
            .range(1, 32)
            .doc("A vector takes a cycle for each.");
        keys.add("adder_tree.cycle_time", cycle_)
            .range(1e-12, 1)
            .assumed("2 ns")
            .doc("One input bit.");
        keys.add("adder_tree.cell_energy", cell_energy_)
            .range(0, 1)
            .assumed("5 fJ")
            .doc("One weight, for one input bit.");
        keys.add("adder_tree.cell_area", cell_area_)
            .range(0, 1)
            .assumed("6 um2")
            .doc("One weight with its share of the tree.");
        keys.add("adder_tree.cell_leakage", cell_leakage_)
            .range(0, 1)
            .assumed("1 nW")
            .doc("Static power of one weight's SRAM cells.");
    }

    [[nodiscard]] bool trains() const override { return false; }

    void set_numerics(crosstile::AnalogParameters& analog) const override {
        analog.forward.is_perfect = true;
        analog.device.kind = crosstile::DeviceKind::ideal;
        analog.optimizer.fast_device.kind = crosstile::DeviceKind::ideal;
    }

    [[nodiscard]] crosstile::TileDesign design(const crosstile::TileSetup& setup) const override {
        using namespace crosstile;
        const Meter cells = setup.meters.add({"tree_cells", "adder_tree", "cell cycles", "cycles",
                                              "adder_tree.cell_energy", "adder_tree.cycle_time"},
                                             {cell_energy_, cycle_});
        TileDesign tile;
        tile.serve = [cells, bits = input_bits_, cycle = cycle_](const TileRequest& request,
                                                                 TileState& state, Usage& usage) {
            // Writing weights takes a cycle for each row, and a read one for each input bit.
            const BlockShape& shape = request.job.shape;
            const bool is_write = request.job.operation == TileOperation::program;
            const auto passes = static_cast<std::int64_t>(request.reads.size()) * bits;
            const std::int64_t cycles = is_write ? shape.used_rows() : passes;
            usage.add(cells, shape.cells() * (is_write ? 1 : passes), cycles);
            const Service service =
                state.server.serve(request.arrival, Timebase().ticks(cycles * cycle));
            return TileSpan{service.start, service.end};
        };
        tile.read_interval = [time = input_bits_ * cycle_](const BlockShape&) { return time; };
        const Footprint array =
            setup.spec.rows * setup.spec.columns * Footprint{cell_area_, cell_leakage_};
        tile.footprint["adder_tree"] = array;
        tile.of_volatile_cells["adder_tree"] = array.leakage;  // gating would lose the weights
        return tile;
    }

private:
    std::int64_t input_bits_ = 8;
    crosstile::Seconds cycle_;
    crosstile::Joules cell_energy_;
    crosstile::SquareMetres cell_area_;
    crosstile::Watts cell_leakage_;
};
