#pragma once

#include <models/analog/periphery.h>

#include <cmath>

/// One ramp passes the comparators of all columns at once. Its steps grow with the square of their
/// number, so it resolves small outputs finely. Its cost figures are made up for this example.
class RampAdc : public crosstile::AdcModel {
public:
    void add_keys(crosstile::KeyList& keys) override {
        keys.add("ramp_steps", steps_).range(2, 65536).doc("Steps of the ramp, over both signs.");
        keys.add("step_time", step_time_).range(1e-12, 1).assumed("1 ns").doc("One step.");
        keys.add("compare_energy", compare_energy_)
            .range(0, 1)
            .assumed("4 fJ")
            .doc("One column in one step.");
        keys.add("comparator_area", area_)
            .range(0, 1)
            .assumed("40 um2")
            .doc("One column's comparator and counter.");
        keys.add("comparator_leakage", leakage_)
            .range(0, 1)
            .assumed("0.1 uW")
            .doc("Static power of one column's comparator and counter.");
    }

    void check() const override {
        if (steps_ % 2 != 0) {
            throw crosstile::KeyError("ramp_steps", "expected an even number");
        }
    }

    [[nodiscard]] crosstile::Circuit design(const crosstile::CircuitSetup& setup) const override {
        const crosstile::Meter comparisons =
            setup.add_meter({"ramp", "adc", "comparisons", "steps", "adc.compare_energy",
                             "adc.step_time adc.ramp_steps"},
                            {compare_energy_, step_time_});
        crosstile::Circuit circuit;
        circuit.work = [comparisons, steps = steps_, time = step_time_](std::int64_t outputs,
                                                                        crosstile::Usage& usage) {
            usage.add(comparisons, outputs * steps, steps);
            return steps * time;
        };
        circuit.footprint = setup.tile.columns * crosstile::Footprint{area_, leakage_};
        return circuit;
    }

    [[nodiscard]] bool has_even_steps() const override { return false; }

    void quantise(const crosstile::ReadParameters& read, float* outputs,
                  std::int64_t count) const override {
        const double each_side = static_cast<double>(steps_) / 2;
        for (std::int64_t index = 0; index < count; ++index) {
            const double root =
                std::round(std::sqrt(std::abs(outputs[index]) / read.out_bound) * each_side) /
                each_side;
            outputs[index] =
                std::copysign(static_cast<float>(root * root * read.out_bound), outputs[index]);
        }
    }

private:
    std::int64_t steps_ = 128;
    crosstile::Seconds step_time_;
    crosstile::Joules compare_energy_;
    crosstile::SquareMetres area_;
    crosstile::Watts leakage_;
};
