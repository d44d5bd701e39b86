#pragma once

#include "sim/trace/ledger.h"

namespace crosstile {

/// The mean and the highest window's power in equal bins of time, from the start of the run.
struct PowerPicture {
    Seconds bin;
    Seconds end;
    std::vector<double> mean_watts;
    std::vector<double> peak_watts;
};

/// Power over the simulated time, to the width of a picture.
class PowerChart : public Collector {
public:
    void collect(const Booking& /*event*/, const Resource& /*resource*/) override {}
    void collect_power(Ticks from, Ticks to, Watts power) override;
    [[nodiscard]] bool needs_every_step() const override { return false; }

    [[nodiscard]] PowerPicture picture() const;

private:
    static constexpr std::size_t bins = 1024;

    struct Bin {
        double watt_ticks = 0;
        double peak = 0;
    };

    std::array<Bin, bins> bins_{};
    unsigned bin_shift_ = 0;  ///< A bin is 2 to this power ticks wide.
    Ticks end_ = 0;
};

}  // namespace crosstile
