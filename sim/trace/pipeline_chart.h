#pragma once

#include <bitset>
#include <memory>

#include "sim/trace/ledger.h"

namespace crosstile {

struct PipelinePicture {
    struct Lane {
        std::size_t layer = 0;
        Phase phase = Phase::forward;
        std::size_t step = 0;            ///< Counted from the run's first.
        std::vector<std::size_t> edges;  ///< The bins at which work starts and stops, in turn.
    };

    Seconds bin;
    Seconds end;
    std::vector<Lane> lanes;
};

/// When each layer works in the run's first steps, to the width of a picture. Its memory grows
/// with the layers, not with the events.
class PipelineChart : public Collector {
public:
    explicit PipelineChart(std::size_t layers) : lanes_(layers * lanes_of_layer) {}

    void collect(const Booking& event, const Resource& resource) override;
    [[nodiscard]] bool needs_every_step() const override { return false; }

    [[nodiscard]] PipelinePicture picture() const;

private:
    static constexpr std::size_t steps = 3;
    static constexpr std::size_t lanes_of_layer = steps * PerEnum<Phase, int>::size;
    static constexpr std::size_t bins = 2048;
    using Lane = std::bitset<bins>;

    void widen_bins();

    std::vector<std::unique_ptr<Lane>> lanes_;  ///< By layer, phase and step.
    std::optional<std::int64_t> first_step_;
    unsigned bin_shift_ = 0;  ///< A bin is 2 to this power ticks wide.
    Ticks end_ = 0;
    Timebase timebase_;
};

}  // namespace crosstile
