#pragma once

#include "models/analog/activity.h"
#include "models/analog/parameters.h"

namespace crosstile {

/// Stands between a tile and its source, and sums the activity that passes.
class Recorder : public ActivitySource {
public:
    struct Reads {
        double vectors = 0;
        double skipped = 0;
        double attempts = 0;
        double load = 0;
    };
    struct Trains {
        double count = 0;
        double slots = 0;
        double pulses = 0;
    };
    struct Sums {
        Reads forward;
        Reads backward;
        Reads transfer;
        Trains updates;
        Trains writes;
    };

    explicit Recorder(ActivitySource& source) : source_(source) {}

    void set_vectors_per_step(std::int64_t vectors) override {
        source_.set_vectors_per_step(vectors);
    }
    void read(ReadDirection direction, const BurstPosition& burst, Vectors<const float> inputs,
              Vectors<float> outputs, std::vector<ReadActivity>& activity) override;
    void update(const BurstPosition& burst, Vectors<const float> x, Vectors<const float> d,
                double learning_rate, UpdateActivity& activity) override;
    void end_step(std::int64_t step, UpdateActivity& activity) override;

    /// For activity that did not pass through it.
    void add(ReadDirection direction, const std::vector<ReadActivity>& activity);
    void add(const UpdateActivity& activity);

    /// The rates from which timing mode would make the same sums.
    [[nodiscard]] AssumedRates rates(const BlockShape& shape, const AnalogParameters& analog) const;

    Sums sums;

private:
    ActivitySource& source_;
    Trains refreshes_;  ///< Apart from `sums`, whose layout checkpoints fix.
};

}  // namespace crosstile
