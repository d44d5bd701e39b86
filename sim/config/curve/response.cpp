#include "sim/config/curve/response.h"

#include <algorithm>
#include <numeric>

namespace crosstile {
namespace {

struct Covariances {
    double level;
    double both;
    double offset;
};

struct Tangent {
    double step;
    double slope;
};

Tangent tangent_at(const Response& response, double level) {
    constexpr double last = Response::nodes - 1;
    const double density = last / (response.high - response.low);
    const double place = (level - response.low) * density;
    if (!(place > 0 && place < last)) {
        return {place > 0 ? response.steps.back() : response.steps.front(), 0};
    }
    const auto left = static_cast<std::size_t>(place);
    const double rise = response.steps[left + 1] - response.steps[left];
    return {response.steps[left] + (place - static_cast<double>(left)) * rise, rise * density};
}

}  // namespace

double Response::step_at(double level) const { return tangent_at(*this, level).step; }

double Response::after(double level, double pulses, double& slope) const {
    // Many pulses go in a few strides, each with the step of its middle pulse.
    const int strides = pulses > 7 ? 8 : static_cast<int>(pulses + 0.999);
    const double stride = pulses / strides;
    slope = 1;
    for (int done = 0; done < strides; ++done) {
        Tangent tangent = tangent_at(*this, level);
        if (stride != 1) {
            tangent = tangent_at(*this, level + (stride - 1) / 2 * tangent.step);
        }
        level += stride * tangent.step;
        slope *= std::clamp(1 + stride * tangent.slope, 0.0, 3.0);
    }
    if (level > ceiling) {
        slope = 0;
        return ceiling;
    }
    return level;
}

/// Calls visit(miss, its variance, covariance of the prediction with the first level), and returns
/// the last level.
template <typename Visit>
double RampFilter::follow(const Readings& ramp, Visit visit) const {
    constexpr double least_variance = 1e-12;
    const double fresh = 1 - noise_.lasting_share;
    const double memory = noise_.memory.value_or(0);
    const double slow = noise_.slow_share();
    // The state is the level and the offset by slow read noise; `doubt` holds their covariances.
    double level = ramp[0].level;
    double offset = 0;
    Covariances doubt{fresh / ramp[0].count + slow, -slow, slow};
    std::array<double, 2> with_first{doubt.level, doubt.both};
    for (std::size_t index = 1; index < ramp.size(); ++index) {
        const double pulses = ramp[index].pulse - ramp[index - 1].pulse;
        double slope = 0;
        level = response_.after(level, pulses, slope);
        offset *= memory;
        // Means of several readings hide up to a third of the step noise between them.
        const double shown = (2 + 1 / std::max(ramp[index].count * ramp[index].count, 1.0)) / 3;
        doubt = {slope * slope * doubt.level + noise_.step_share() * pulses * shown,
                 slope * memory * doubt.both, memory * memory * (doubt.offset - slow) + slow};
        with_first = {slope * with_first[0], memory * with_first[1]};

        const double miss = ramp[index].level - level - offset;
        const double of_level = doubt.level + doubt.both;
        const double of_offset = doubt.both + doubt.offset;
        const double of_first = with_first[0] + with_first[1];
        const double spread = of_level + of_offset + fresh / ramp[index].count + least_variance;
        visit(miss, spread, of_first);

        const double level_gain = of_level / spread;
        const double offset_gain = of_offset / spread;
        level += level_gain * miss;
        offset += offset_gain * miss;
        doubt = {doubt.level - level_gain * of_level, doubt.both - level_gain * of_offset,
                 doubt.offset - offset_gain * of_offset};
        with_first = {with_first[0] - level_gain * of_first,
                      with_first[1] - offset_gain * of_first};
    }
    return level;
}

void RampFilter::add(const Readings& ramp) {
    follow(ramp, [&](double miss, double spread, double /*with_first*/) {
        misses_.push_back(miss / std::sqrt(spread));
        spreads_.push_back(spread);
    });
}

std::array<double, 2> RampFilter::ends_of(const Readings& ramp) const {
    double first = ramp[0].level;
    const double last = follow(ramp, [&](double miss, double spread, double with_first) {
        first += with_first * miss / spread;
    });
    return {first, last};
}

double RampFilter::variance() const {
    constexpr double finest = 1e-12;  // no instrument resolves a millionth of the range
    const double squares = std::inner_product(misses_.begin(), misses_.end(), misses_.begin(), 0.0);
    return std::max(squares / static_cast<double>(misses_.size()), finest);
}

double RampFilter::deviance() const {
    double sum = static_cast<double>(misses_.size()) * std::log(variance());
    for (const double spread : spreads_) {
        sum += std::log(spread);
    }
    return sum;
}

}  // namespace crosstile
