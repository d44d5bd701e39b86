#pragma once

#include "models/analog/activity.h"
#include "models/analog/parameters.h"

namespace crosstile {

/// Turns a rate into whole counts by carrying the remainder from one call to the next.
class Remainder {
public:
    std::int64_t take(double rate) {
        carried_ += rate;
        // The margin keeps ten times 0.1 from falling just short of one.
        const auto whole = static_cast<std::int64_t>(carried_ + 1e-9);
        carried_ -= static_cast<double>(whole);
        return whole;
    }

private:
    double carried_ = 0.0;
};

/// Timing mode's source of activity for one array: stated rates in place of values.
class AssumedActivity : public ActivitySource {
public:
    /// `parameters` must outlive it.
    AssumedActivity(const BlockShape& shape, const AnalogParameters& parameters,
                    const AssumedRates& rates);

    void set_vectors_per_step(std::int64_t vectors) override;

    void read(ReadDirection direction, const BurstPosition& burst, Vectors<const float> inputs,
              Vectors<float> outputs, std::vector<ReadActivity>& activity) override;
    void update(const BurstPosition& burst, Vectors<const float> x, Vectors<const float> d,
                double learning_rate, UpdateActivity& activity) override;
    void end_step(std::int64_t step, UpdateActivity& activity) override;

private:
    struct ReadRemainders {
        Remainder retries;
        Remainder skips;
    };
    struct PulseRemainders {
        Remainder slots;
        Remainder pulses;
    };

    ReadActivity one_read(const ReadParameters& read, const ReadRates& rates, std::int64_t cells,
                          ReadRemainders& carried) const;
    [[nodiscard]] double train_length(double assumed, const UpdateParameters& update) const;
    PulseActivity one_write(std::int64_t cells, const UpdateParameters& update);

    BlockShape shape_;
    const AnalogParameters& parameters_;
    AssumedRates rates_;
    std::int64_t transfer_period_ = 0;
    std::int64_t since_transfer_ = 0;
    ReadRemainders forward_;
    ReadRemainders backward_;
    ReadRemainders transfer_;
    PulseRemainders updates_;
    PulseRemainders writes_;
};

}  // namespace crosstile
