#include "sim/network/passes/thresholds.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace crosstile {
namespace {

double slope_of(const MonotonicStep& step) {
    if (step.function == nullptr) {
        return static_cast<double>(step.first) * step.second;
    }
    return step.function->name == "scale" ? step.attributes.a : 1.0;
}

/// Where a step's result crosses y. Outside its range that is at infinity.
double inverse_of(const MonotonicStep& step, double y) {
    if (step.function == nullptr) {
        return (y - step.offset) / slope_of(step) + step.mean;
    }
    const std::string_view name = step.function->name;
    const auto within = [y](double low, double high, double x) {
        return y <= low ? -HUGE_VAL : (y > high ? HUGE_VAL : x);
    };
    if (name == "scale" || name == "leaky_relu") {
        return name == "scale" ? (y - step.attributes.b) / step.attributes.a
                               : (y > 0 ? y : y / step.attributes.a);
    }
    if (name == "sigmoid" || name == "tanh") {
        return name == "tanh" ? within(-1, 1, std::atanh(y)) : within(0, 1, std::log(y / (1 - y)));
    }
    return name == "clip" ? within(step.attributes.a, step.attributes.b, y)
                          : within(0, name == "relu6" ? 6 : HUGE_VAL, y);
}

/// Floats in order, as consecutive whole numbers.
std::int64_t rank_of(float value) {
    const std::int64_t size = std::bit_cast<std::int32_t>(std::abs(value));
    return value < 0 ? -size : size;
}

float at_rank(std::int64_t rank) {
    const auto size = std::bit_cast<float>(static_cast<std::int32_t>(std::abs(rank)));
    return rank < 0 ? -size : size;
}

/// The closed form is right to rounding. This moves it to the first float that the rounded
/// operators themselves take to the code, which is seldom more than a few floats away.
template <typename Reaches>
float first_that_reaches(float estimate, float limit, Reaches reaches) {
    const std::int64_t top = rank_of(limit);
    std::int64_t low = rank_of(estimate) - 1;
    std::int64_t high = low + 1;
    for (std::int64_t stride = 1; low >= -top && reaches(at_rank(low)); stride *= 2) {
        high = std::exchange(low, std::max(low - stride, -top - 1));
    }
    for (std::int64_t stride = 1; high < top && !reaches(at_rank(high)); stride *= 2) {
        low = std::exchange(high, std::min(high + stride, top));
    }
    while (high - low > 1) {
        const std::int64_t middle = low + (high - low) / 2;
        (reaches(at_rank(middle)) ? high : low) = middle;
    }
    return at_rank(high);
}

}  // namespace

float MonotonicStep::apply(float x) const {
    if (function == nullptr) {
        return (x - mean) * first * second + offset;
    }
    function->apply(&x, &x, 1, attributes);
    return x;
}

bool is_monotonic(const Activation& activation) {
    const std::string_view name = activation.name();
    return name == "relu" || name == "relu6" || name == "clip" || name == "scale" ||
           name == "sigmoid" || name == "tanh" ||
           (name == "leaky_relu" && activation.attributes().a > 0);
}

std::vector<float> threshold_row(const std::vector<MonotonicStep>& steps, float scale, float zero,
                                 Quantiser::Codes codes, float limit) {
    const auto code_at = [&](float x) {
        return codes.of(std::accumulate(steps.begin(), steps.end(), x,
                                        [](float value, const MonotonicStep& step) {
                                            return step.apply(value);
                                        }),
                        scale, zero);
    };
    const double slope = std::accumulate(
        steps.begin(), steps.end(), static_cast<double>(scale),
        [](double so_far, const MonotonicStep& step) { return so_far * slope_of(step); });
    const float direction = slope < 0 ? -1.0F : 1.0F;
    std::vector<float> row{direction};
    for (std::int64_t whole = std::lround(codes.lowest) + 1; whole <= std::lround(codes.highest);
         ++whole) {
        const auto code = static_cast<float>(whole);
        if (slope == 0) {
            row.push_back(code_at(0) >= code ? -limit : limit);
            continue;
        }
        const double crossing = std::accumulate(
            steps.rbegin(), steps.rend(), (code - zero - 0.5) * scale,
            [](double y, const MonotonicStep& step) { return inverse_of(step, y); });
        const auto estimate = static_cast<float>(
            std::clamp<double>(std::isnan(crossing) ? 0 : direction * crossing, -limit, limit));
        row.push_back(first_that_reaches(estimate, limit,
                                         [&](float x) { return code_at(direction * x) >= code; }));
    }
    return row;
}

}  // namespace crosstile
