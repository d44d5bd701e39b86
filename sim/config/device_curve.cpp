#include "sim/config/device_curve.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/config/curve_file.h"
#include "sim/io/input_error.h"

namespace crosstile {
namespace {

constexpr std::size_t nodes = 21;
using Steps = std::array<std::array<double, nodes>, 2>;

/// A sweep has turned once the level is back by a third of the range, which noise does not do.
/// It turned at the last reading that was still at the extreme.
void mark_directions(std::vector<CurveReading>& points, const std::filesystem::path& file) {
    const auto moved = std::find_if(points.begin(), points.end(), [&](const CurveReading& point) {
        return std::abs(point.level - points[0].level) > 1.0 / 3;
    });
    std::size_t down = moved->level < points[0].level ? 1 : 0;
    std::size_t extreme = 0;
    bool has_turned = false;
    for (std::size_t index = 0; index < points.size(); ++index) {
        const double gain = (points[index].level - points[extreme].level) * (down == 1 ? -1 : 1);
        points[index].down = down;
        extreme = gain >= 0 ? index : extreme;
        if (gain < -1.0 / 3) {
            down = 1 - down;
            has_turned = true;
            index = extreme;
        }
    }
    if (!has_turned) {
        throw InputError(
            {file.string()},
            "expected pulses both up and down, but the conductance moves only one way");
    }
}

std::pair<std::size_t, double> between_nodes(double level) {
    const double scaled = std::clamp(level, 0.0, 1.0) * (nodes - 1);
    const std::size_t left = std::min(static_cast<std::size_t>(scaled), nodes - 2);
    return {left, scaled - static_cast<double>(left)};
}

/// The mean step near each node. A node that the sweeps jump over takes its neighbour's.
Steps mean_steps(const std::vector<CurveReading>& points) {
    Steps moves{};
    Steps pulses{};
    for (std::size_t index = 1; index < points.size(); ++index) {
        const CurveReading& from = points[index - 1];
        const CurveReading& to = points[index];
        const auto [left, share] = between_nodes((from.level + to.level) / 2);
        for (const auto& [node, weight] : {std::pair{left, 1 - share}, {left + 1, share}}) {
            moves[to.down][node] += weight * (to.level - from.level) * (to.down == 1 ? -1 : 1);
            pulses[to.down][node] += weight * (to.pulse - from.pulse);
        }
    }
    Steps steps{};
    for (std::size_t down = 0; down < 2; ++down) {
        for (std::size_t node = 0; node < nodes; ++node) {
            std::size_t nearest = node;
            for (std::size_t distance = 1; pulses[down][nearest] < 1e-3 && distance < 2 * nodes;
                 ++distance) {
                const std::size_t other =
                    distance % 2 == 0 ? node + distance / 2 : node - (distance + 1) / 2;
                nearest = other < nodes ? other : nearest;
            }
            steps[down][node] =
                std::max(moves[down][nearest] / std::max(pulses[down][nearest], 1e-3),
                         0.1 / most_curve_pulses);
        }
    }
    return steps;
}

std::vector<CurveReading> replayed(std::vector<CurveReading> points, const Steps& steps) {
    for (std::size_t index = 1; index < points.size(); ++index) {
        double level = points[index - 1].level;
        const auto& table = steps[points[index].down];
        for (std::int64_t left_to_send =
                 std::llround(points[index].pulse - points[index - 1].pulse);
             left_to_send > 0; --left_to_send) {
            const auto [left, share] = between_nodes(level);
            level = std::clamp(level + (points[index].down == 1 ? -1 : 1) *
                                           ((1 - share) * table[left] + share * table[left + 1]),
                               0.0, 1.0);
        }
        points[index].level = level;
    }
    return points;
}

double distance_between(const std::vector<CurveReading>& a, const std::vector<CurveReading>& b) {
    double squares = 0;
    for (std::size_t index = 0; index < a.size(); ++index) {
        squares += (a[index].level - b[index].level) * (a[index].level - b[index].level);
    }
    return std::sqrt(squares / static_cast<double>(a.size()));
}

}  // namespace

CurveFit fit_device_curve(const std::filesystem::path& file) {
    std::vector<CurveReading> points = read_curve_file(file);
    mark_directions(points, file);
    // Mean steps are biased where the curve bends, so correct them until a replay has the same.
    const Steps measured = mean_steps(points);
    Steps steps = measured;
    Steps best = steps;
    double residual = HUGE_VAL;
    for (int round = 0; round < 20; ++round) {
        const std::vector<CurveReading> replay = replayed(points, steps);
        if (const double distance = distance_between(points, replay); distance < residual) {
            residual = distance;
            best = steps;
        }
        const Steps found = mean_steps(replay);
        for (std::size_t index = 0; index < 2 * nodes; ++index) {
            steps[index / nodes][index % nodes] *= std::sqrt(std::clamp(
                measured[index / nodes][index % nodes] / found[index / nodes][index % nodes], 0.5,
                2.0));
        }
    }
    const double middle = best[0][nodes / 2];
    CurveFit fit{{.kind = DeviceKind::piecewise_step,
                  .dw_min = 2 * middle,
                  .dw_min_dtod = 0,
                  .dw_min_std = 0,
                  .up_down_dtod = 0,
                  .w_max = 1,
                  .w_max_dtod = 0,
                  .w_min = -1,
                  .w_min_dtod = 0,
                  .piecewise_up = {},
                  .piecewise_down = {}},
                 residual};
    for (std::size_t node = 0; node < nodes; ++node) {
        fit.device.piecewise_up.push_back(best[0][node] / middle);
        fit.device.piecewise_down.push_back(best[1][node] / middle);
    }
    return fit;
}

}  // namespace crosstile
