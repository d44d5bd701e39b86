#include "sim/config/curve/curve_fit.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/config/curve/turn_fit.h"

namespace crosstile {
namespace {

/// The level at one end of a ramp, without the read noise.
struct RampEnd {
    double level;
    double variance;
};

/// The lower end, then the upper.
std::array<RampEnd, 2> ends_of(const Ramp& ramp, const ResponseFit& fit) {
    const Readings readings = rising(ramp);
    const auto levels = RampFilter(fit.response, fit.mix).ends_of(readings);
    std::array<RampEnd, 2> ends{};
    for (std::size_t end = 0; end < 2; ++end) {
        // An end is known as well as there are readings near it.
        const auto near = std::count_if(readings.begin(), readings.end(), [&](const Reading& each) {
            return std::abs(each.level - levels[end]) < 0.1;
        });
        const double variance = std::pow(fit.read_noise, 2) / static_cast<double>(near + 1);
        ends[ramp.is_down ? 1 - end : end] = {ramp.is_down ? -levels[end] : levels[end],
                                              variance + 1e-14};
    }
    return ends;
}

/// The weighted mean of those ends that only noise tells from the outermost.
double outermost(const std::vector<RampEnd>& ends, double sign) {
    constexpr double sigmas = 4;
    const RampEnd best =
        *std::max_element(ends.begin(), ends.end(), [&](const RampEnd& a, const RampEnd& b) {
            return sign * a.level - std::sqrt(a.variance) < sign * b.level - std::sqrt(b.variance);
        });
    double sum = 0;
    double weights = 0;
    for (const RampEnd& end : ends) {
        if (std::abs(end.level - best.level) <= sigmas * std::sqrt(end.variance + best.variance)) {
            sum += end.level / end.variance;
            weights += 1 / end.variance;
        }
    }
    return sum / weights;
}

class StepFitter {
public:
    explicit StepFitter(Measurement measurement)
        : data_(std::move(measurement)), fits_(fit_with_turns(data_.ramps)) {
        find_range();
        for (std::size_t side = 0; side < 2; ++side) {
            device_[side] = bounded_response(side);
        }
    }

    [[nodiscard]] FittedSteps result() const {
        FittedSteps result{.summary = {.lowest = conductance(low_), .highest = conductance(high_)}};
        for (std::size_t node = 0; node < Response::nodes; ++node) {
            result.up.push_back(device_[0].steps[node] / range());
            result.down.push_back(device_[1].steps[Response::nodes - 1 - node] / range());
        }
        for (const std::filesystem::path& file : data_.files) {
            result.summary.files.push_back(file.filename().string());
        }
        replay(result.summary);
        add_noise(result.summary);
        add_warnings(result.summary);
        return result;
    }

private:
    [[nodiscard]] double range() const { return high_ - low_; }
    [[nodiscard]] double conductance(double level) const {
        return data_.lowest + level * data_.range;
    }

    void find_range() {
        std::array<std::vector<RampEnd>, 2> all;
        for (const Ramp& ramp : joined_at_turns(data_.ramps, fits_)) {
            const auto ends = ends_of(ramp, fits_[side_of(ramp)]);
            all[0].push_back(ends[0]);
            all[1].push_back(ends[1]);
            auto& [from, to] = covered_[side_of(ramp)];
            from = std::min(from, ends[0].level);
            to = std::max(to, ends[1].level);
            starts_.push_back(ramp.is_down ? -ends[1].level : ends[0].level);
        }
        low_ = std::clamp(outermost(all[0], -1), -0.1, 0.99);
        high_ = std::clamp(outermost(all[1], 1), low_ + 0.01, 1.1);
    }

    /// As the simulated device will have it.
    [[nodiscard]] Response bounded_response(std::size_t side) const {
        Response response{side == 0 ? low_ : -high_, side == 0 ? high_ : -low_};
        response.ceiling = response.high;
        for (std::size_t node = 0; node < Response::nodes; ++node) {
            const double level =
                response.low + range() * static_cast<double>(node) / (Response::nodes - 1);
            response.steps[node] =
                std::max(fits_[side].response.step_at(level), 0.1 / most_curve_pulses);
        }
        return response;
    }

    void replay(CurveSummary& summary) const {
        constexpr std::size_t most_ramps = 4;  // of each direction, in the picture
        constexpr std::size_t most_points = 500;
        std::array<std::size_t, 2> total{};
        std::array<std::size_t, 2> seen{};
        for (const Ramp& ramp : data_.ramps) {
            ++total[side_of(ramp)];
        }
        double squares = 0;
        double count = 0;
        for (std::size_t number = 0; number < data_.ramps.size(); ++number) {
            const Ramp& ramp = data_.ramps[number];
            const Response& response = device_[side_of(ramp)];
            const Readings& readings = ramp.readings;
            ReplayedRamp picture{ramp.is_down};
            double level = std::clamp(starts_[number], response.low, response.high);
            for (std::size_t index = 0; index < readings.size(); ++index) {
                if (double slope = 0; index > 0) {
                    level = response.after(level, readings[index].pulse - readings[index - 1].pulse,
                                           slope);
                }
                const double fitted = ramp.is_down ? -level : level;
                squares += std::pow(fitted - readings[index].level, 2);
                ++count;
                if (index % (readings.size() / most_points + 1) == 0) {
                    picture.pulses.push_back(readings[index].pulse - readings[0].pulse);
                    picture.measured.push_back(conductance(readings[index].level));
                    picture.fitted.push_back(conductance(fitted));
                }
            }
            if (seen[side_of(ramp)]++ % ((total[side_of(ramp)] - 1) / most_ramps + 1) == 0) {
                summary.ramps.push_back(std::move(picture));
            }
        }
        summary.residual = std::sqrt(squares / count) / range();
    }

    void add_noise(CurveSummary& summary) const {
        // Less than this is what a smooth response misses of a noiseless curve.
        constexpr double least_step_noise = 0.02;
        double reads = 0;
        double read_variance = 0;
        double step_variance = 0;
        double squared_steps = 0;
        for (const Ramp& ramp : data_.ramps) {
            const ResponseFit& fit = fits_[side_of(ramp)];
            const Readings readings = rising(ramp);
            for (std::size_t index = 1; index < readings.size(); ++index) {
                const double pulses = readings[index].pulse - readings[index - 1].pulse;
                const double step = device_[side_of(ramp)].step_at(readings[index - 1].level);
                squared_steps += pulses * step * step;
                step_variance += pulses * fit.step_noise * fit.step_noise;
                read_variance += fit.read_noise * fit.read_noise;
                ++reads;
            }
        }
        summary.read_noise = std::sqrt(read_variance / reads) / range();
        const double step_noise = std::sqrt(step_variance / squared_steps);
        summary.step_noise = step_noise < least_step_noise ? 0 : step_noise;
    }

    /// The largest standard error of a step in the middle 80% of the range, as a share of it.
    [[nodiscard]] double step_error(std::size_t side) const {
        const ResponseFit& fit = fits_[side];
        const Response errors{fit.response.low, fit.response.high, fit.step_errors};
        double largest = 0;
        for (int tenth = 1; tenth <= 9; ++tenth) {
            const double level = device_[side].low + range() * tenth / 10;
            const double height = side == 0 ? level : -level;
            if (height >= covered_[side].first && height <= covered_[side].second) {
                largest = std::max(largest, errors.step_at(level) / device_[side].step_at(level));
            }
        }
        return largest;
    }

    void add_warnings(CurveSummary& summary) const {
        std::vector<std::string>& warnings = summary.warnings;
        if (summary.residual > 0.1 || summary.residual > std::hypot(summary.read_noise, 0.04)) {
            warnings.push_back(fmt::format(
                "the fit is poor: it misses the readings by {:.1f}% of the range, where read noise "
                "explains {:.1f}%; see it with --out and crosstile plot",
                100 * summary.residual, 100 * summary.read_noise));
        }
        for (std::size_t side = 0; side < 2; ++side) {
            const char* direction = side == 0 ? "up" : "down";
            const double span = std::max(covered_[side].second - covered_[side].first, 0.0);
            double readings = 0;
            for (const Ramp& ramp : data_.ramps) {
                readings += side_of(ramp) == side ? static_cast<double>(ramp.readings.size()) : 0;
            }
            // The first is the standard error of a straight line's slope. Three of the second make
            // 25%.
            const double error = step_error(side);
            if (fits_[side].read_noise * std::sqrt(12 / readings) > 0.021 * span || error > 0.083) {
                warnings.push_back(fmt::format(
                    "the steps are uncertain: {} readings of pulses {} are few for their noise, "
                    "and leave a standard error of up to {:.0f}%; measure more cycles",
                    readings, direction, 100 * error));
            }
            if (span < 0.7 * range()) {
                warnings.push_back(fmt::format(
                    "the pulses {} cover only {:.0f}% of the range; the nearest measured step "
                    "stands for the rest",
                    direction, 100 * span / range()));
            }
        }
        if (data_.glitches > 0) {
            warnings.push_back(fmt::format(
                "readings far from both their neighbours were left out: {}", data_.glitches));
        }
    }

    Measurement data_;
    Fits fits_;
    std::array<std::pair<double, double>, 2> covered_{
        {{HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, -HUGE_VAL}}};
    std::vector<double> starts_;  ///< By ramp, mirrored for one down.
    double low_ = 0;
    double high_ = 1;
    std::array<Response, 2> device_;
};

}  // namespace

FittedSteps fit_steps(Measurement measurement) {
    return StepFitter(std::move(measurement)).result();
}

}  // namespace crosstile
