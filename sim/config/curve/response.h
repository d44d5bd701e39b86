#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "sim/config/curve/ramp.h"

namespace crosstile {

/// How far one pulse raises the level.
struct Response {
    static constexpr std::size_t nodes = 21;

    double low = 0;
    double high = 1;
    std::array<double, nodes> steps{};  ///< Evenly from `low` to `high`, and constant beyond.
    double ceiling = HUGE_VAL;          ///< No pulse goes past it.

    [[nodiscard]] double step_at(double level) const;
    /// The level after so many pulses. `slope` gets its derivative by the level before.
    [[nodiscard]] double after(double level, double pulses, double& slope) const;
};

/// How the noise divides between a fresh part in each read and a part that lasts.
struct NoiseMix {
    double lasting_share = 0;
    /// Empty if what lasts is step noise, which stays in the level. Otherwise it is slow read
    /// noise, such as telegraph noise, of which this share is left at the next reading.
    std::optional<double> memory;

    bool operator==(const NoiseMix&) const = default;
    [[nodiscard]] double step_share() const { return memory ? 0 : lasting_share; }
    [[nodiscard]] double slow_share() const {
        return memory ? lasting_share / (1 - *memory * *memory) : 0;
    }
};

/// What a response leaves unexplained in rising ramps, by a Kalman filter.
class RampFilter {
public:
    RampFilter(const Response& response, const NoiseMix& noise)
        : response_(response), noise_(noise) {}

    void add(const Readings& ramp);
    /// The likeliest level before the ramp's first pulse and after its last.
    [[nodiscard]] std::array<double, 2> ends_of(const Readings& ramp) const;

    /// Each reading's miss of its prediction; they are independent, and of one variance.
    [[nodiscard]] const std::vector<double>& misses() const { return misses_; }
    /// That of the fresh and the lasting noise together.
    [[nodiscard]] double variance() const;
    /// Minus twice the log-likelihood, up to a constant.
    [[nodiscard]] double deviance() const;

private:
    template <typename Visit>
    double follow(const Readings& ramp, Visit visit) const;

    const Response& response_;
    NoiseMix noise_;
    std::vector<double> misses_;
    std::vector<double> spreads_;
};

}  // namespace crosstile
