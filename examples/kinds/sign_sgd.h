#pragma once

#include <models/analog/optimizer.h>
#include <models/analog/periphery.h>
#include <models/analog/pulse_train.h>

#include <cmath>

/// Pulses the signs of the gradients in place of their values, and leaves out those near zero. Its
/// cost figure is made up for this example.
class SignSgd : public crosstile::OptimizerModel {
public:
    void add_keys(crosstile::KeyList& keys, crosstile::OptimizerParameters& /*shared*/) override {
        keys.add("dead_zone", dead_zone_)
            .functional_mode_only()
            .doc("Smaller gradients count as zero.");
        keys.add("sign_energy", sign_energy_)
            .range(0, 1)
            .assumed("10 fJ")
            .doc("One line's comparator in one update.");
    }

    [[nodiscard]] std::string defaults() const override { return "learning_rate=0.001"; }

    [[nodiscard]] crosstile::Circuit design(const crosstile::CircuitSetup& setup) const override {
        const crosstile::Meter signs = setup.add_meter(
            {"signs", "sign_logic", "lines", "", "optimizer.sign_energy", ""}, {sign_energy_, {}});
        crosstile::Circuit circuit;
        circuit.work = [signs](std::int64_t lines, crosstile::Usage& usage) {
            usage.add(signs, lines);
            return crosstile::Seconds();
        };
        return circuit;
    }

    [[nodiscard]] std::unique_ptr<crosstile::Optimizer> make(
        const crosstile::TrainedGroup& group) const override {
        return std::make_unique<Trainer>(group, dead_zone_);
    }

private:
    class Trainer : public crosstile::Optimizer {
    public:
        Trainer(const crosstile::TrainedGroup& group, double dead_zone)
            : group_(group),
              dead_zone_(dead_zone),
              signs_(static_cast<std::size_t>(group.columns())) {}

        void update(const float* x, const float* d, const crosstile::UpdateContext& context,
                    crosstile::UpdateActivity& activity) override {
            for (std::size_t column = 0; column < signs_.size(); ++column) {
                signs_[column] =
                    std::abs(d[column]) > dead_zone_ ? std::copysign(1.0F, d[column]) : 0.0F;
            }
            activity.updates.push_back(crosstile::pulsed_update(
                group_.weights, group_.parameters.update, {x, group_.first_input, group_.rows()},
                {signs_.data(), 0, group_.columns()}, context.learning_rate, context.key));
        }

    private:
        crosstile::TrainedGroup group_;
        double dead_zone_;
        std::vector<float> signs_;
    };

    double dead_zone_ = 1e-3;
    crosstile::Joules sign_energy_;
};
