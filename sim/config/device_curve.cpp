#include "sim/config/device_curve.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/base/csv.h"
#include "sim/base/text.h"

namespace crosstile {
namespace {

constexpr std::size_t nodes = 21;
constexpr double most_pulses = 1e6;

struct Reading {
    double pulse = 0;
    double level = 0;      ///< From 0 to 1.
    std::size_t down = 0;  ///< The direction of the pulses that led to it.
};

using Steps = std::array<std::array<double, nodes>, 2>;

std::vector<Reading> read_points(const std::filesystem::path& file) {
    std::vector<Reading> points;
    for (const CsvRow& row : read_csv(file)) {
        const auto pulse = row.number(0);
        const auto conductance = row.number(1);
        if ((points.empty() && !(pulse && conductance)) || row.fields[0].starts_with('#')) {
            continue;  // a title, the header or a note
        }
        if (!pulse || !conductance || row.fields.size() > 2) {
            throw InputError(row.origin, "expected a pulse number and a conductance, got " +
                                             in_quotes(joined(row.fields)));
        }
        if (!points.empty() &&
            (*pulse <= points.back().pulse || *pulse > points[0].pulse + most_pulses ||
             *pulse != std::floor(*pulse))) {
            throw InputError(row.origin, fmt::format("expected whole pulse numbers that rise "
                                                     "through the file, by at most {:g} in all",
                                                     most_pulses));
        }
        points.push_back({*pulse, *conductance});
    }
    const auto [low, high] =
        std::minmax_element(points.begin(), points.end(),
                            [](const Reading& a, const Reading& b) { return a.level < b.level; });
    if (points.size() < 5 || !std::isnormal(high->level - low->level)) {
        throw InputError({file.string()},
                         "expected at least 5 rows of pulse number and conductance, with a "
                         "conductance that changes");
    }
    const double lowest = low->level;
    const double range = high->level - lowest;
    for (Reading& point : points) {
        point.level = (point.level - lowest) / range;
    }
    return points;
}

/// A sweep has turned once the level is back by a third of the range, which noise does not do.
/// It turned at the last reading that was still at the extreme.
void mark_directions(std::vector<Reading>& points, const std::filesystem::path& file) {
    const auto moved = std::find_if(points.begin(), points.end(), [&](const Reading& point) {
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
Steps mean_steps(const std::vector<Reading>& points) {
    Steps moves{};
    Steps pulses{};
    for (std::size_t index = 1; index < points.size(); ++index) {
        const Reading& from = points[index - 1];
        const Reading& to = points[index];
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
            steps[down][node] = std::max(
                moves[down][nearest] / std::max(pulses[down][nearest], 1e-3), 0.1 / most_pulses);
        }
    }
    return steps;
}

std::vector<Reading> replayed(std::vector<Reading> points, const Steps& steps) {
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

double distance_between(const std::vector<Reading>& a, const std::vector<Reading>& b) {
    double squares = 0;
    for (std::size_t index = 0; index < a.size(); ++index) {
        squares += (a[index].level - b[index].level) * (a[index].level - b[index].level);
    }
    return std::sqrt(squares / static_cast<double>(a.size()));
}

}  // namespace

CurveFit fit_device_curve(const std::filesystem::path& file) {
    std::vector<Reading> points = read_points(file);
    mark_directions(points, file);
    // Mean steps are biased where the curve bends, so correct them until a replay has the same.
    const Steps measured = mean_steps(points);
    Steps steps = measured;
    Steps best = steps;
    double residual = HUGE_VAL;
    for (int round = 0; round < 20; ++round) {
        const std::vector<Reading> replay = replayed(points, steps);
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
