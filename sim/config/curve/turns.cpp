#include "sim/config/curve/turns.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace crosstile {
namespace {

/// From the median second difference, which neither a slope nor a few turns change.
double rough_noise(const Readings& readings) {
    std::vector<double> bends;
    for (std::size_t index = 2; index < readings.size(); ++index) {
        bends.push_back(std::abs(readings[index].level - 2 * readings[index - 1].level +
                                 readings[index - 2].level));
    }
    if (bends.empty()) {
        return 0;
    }
    const auto median = bends.begin() + std::ssize(bends) / 2;
    std::nth_element(bends.begin(), median, bends.end());
    return *median / (0.6745 * std::sqrt(6.0));
}

std::vector<double> moving_means(const Readings& readings, std::size_t reach) {
    std::vector<double> sums{0};
    for (const Reading& reading : readings) {
        sums.push_back(sums.back() + reading.level);
    }
    std::vector<double> means;
    for (std::size_t index = 0; index < readings.size(); ++index) {
        const std::size_t first = index - std::min(index, reach);
        const std::size_t end = std::min(index + reach + 1, readings.size());
        means.push_back(reach == 0 ? readings[index].level
                                   : (sums[end] - sums[first]) / static_cast<double>(end - first));
    }
    return means;
}

}  // namespace

std::size_t drop_glitches(Readings& readings) {
    if (readings.size() < 12) {
        return 0;
    }
    const double noise = rough_noise(readings);
    const auto level = [&](std::size_t index) { return readings[index].level; };
    Readings kept = slice(readings, 0, 1);
    for (std::size_t index = 2; index + 2 < readings.size(); ++index) {
        const double usual = std::max({noise, std::abs(level(index - 1) - level(index - 2)),
                                       std::abs(level(index + 2) - level(index + 1)),
                                       std::abs(level(index + 1) - level(index - 1))});
        const double height = std::abs(level(index) - (level(index - 1) + level(index + 1)) / 2);
        const double stray = std::abs(level(index + 2) - level(index - 2));
        // Readings that flicker by their last digit have no noise to compare with.
        const double span = std::abs(level(readings.size() / 2) - level(0)) +
                            std::abs(level(readings.size() / 4) - level(0));
        if (height <= std::max(10 * std::max(usual, stray), span / 10)) {
            kept.push_back(readings[index]);
        }
    }
    kept.insert(kept.end(), readings.end() - 2, readings.end());
    const std::size_t dropped = readings.size() - kept.size();
    readings = std::move(kept);
    return dropped;
}

void weigh_by_noise(std::vector<Ramp>& ramps) {
    // The mean second difference in the lower and the upper half of the range.
    std::array<double, 2> bends{};
    std::array<double, 2> levels{};
    std::array<double, 2> counts{};
    for (const Ramp& ramp : ramps) {
        const std::vector<double> means = moving_means(ramp.readings, 1);
        for (std::size_t index = 1; index + 1 < means.size(); ++index) {
            const std::size_t half = means[index] < 0.5 ? 0 : 1;
            bends[half] += std::abs(ramp.readings[index].level - means[index]);
            levels[half] += means[index];
            ++counts[half];
        }
    }
    if (std::min(counts[0], counts[1]) < 30) {
        return;
    }
    const double low = bends[0] / counts[0];
    const double high = bends[1] / counts[1];
    const double mean = (low + high) / 2;
    const double by_chance = 2.5 * mean * std::sqrt(1 / counts[0] + 1 / counts[1]);
    if (mean < 0.003 || std::abs(high - low) < by_chance) {
        return;
    }
    const double slope = (high - low) / (levels[1] / counts[1] - levels[0] / counts[0]);
    for (Ramp& ramp : ramps) {
        const std::vector<double> means = moving_means(ramp.readings, 3);
        for (std::size_t index = 0; index < means.size(); ++index) {
            const double noise = low + slope * (means[index] - levels[0] / counts[0]);
            ramp.readings[index].count = std::pow(std::clamp(noise / mean, 0.4, 2.5), -2);
        }
    }
}

std::vector<Ramp> split_at_turns(const Readings& readings, bool is_keen) {
    const double noise = rough_noise(readings);
    const double calm = is_keen ? 0.012 : 0.025;  // the noise to leave after averaging
    const auto reach = static_cast<std::size_t>(
        std::min(std::pow(noise / calm, 2) / 2 + 0.25, static_cast<double>(readings.size()) / 20));
    const std::vector<double> levels = moving_means(readings, reach);
    const double left = noise / std::sqrt(2.0 * static_cast<double>(reach) + 1);
    const double depth =
        std::min(is_keen ? std::max(9 * left, 0.05) : std::max(30 * noise, 0.1), 1.0 / 3);
    // A reversal of `depth` is a turn, at the last reading that was still at the extreme.
    const auto moved = std::find_if(levels.begin(), levels.end(), [&](double level) {
        return std::abs(level - levels[0]) > depth;
    });
    if (moved == levels.end() && std::abs(levels.back() - levels[0]) <= std::min(6 * left, depth)) {
        return {};
    }
    bool is_down = (moved == levels.end() ? levels.back() : *moved) < levels[0];
    std::vector<Ramp> ramps;
    std::size_t first = 0;
    std::size_t extreme = 0;
    for (std::size_t index = 0; index < levels.size(); ++index) {
        const double gain = (levels[index] - levels[extreme]) * (is_down ? -1 : 1);
        extreme = gain >= 0 ? index : extreme;
        if (gain < -depth) {
            if (extreme > first) {
                ramps.push_back({slice(readings, first, extreme), is_down, !ramps.empty()});
            }
            is_down = !is_down;
            first = index = extreme;
        }
    }
    ramps.push_back({slice(readings, first, readings.size() - 1), is_down, !ramps.empty()});
    return ramps;
}

bool delay_turns(std::vector<Ramp>& ramps) {
    bool has_moved_far = false;
    for (std::size_t index = 1; index < ramps.size(); ++index) {
        if (!ramps[index].follows_previous) {
            continue;
        }
        const Readings readings = rising(ramps[index]);
        const std::vector<double> levels = moving_means(readings, 3);
        const double plateau = levels[0] + rough_noise(readings);
        std::size_t turn = readings.size() * 2 / 3;
        while (turn > 0 && levels[turn] > plateau) {
            --turn;
        }
        if (turn > readings.size() / 12 && turn + 1 < readings.size()) {
            Readings& before = ramps[index - 1].readings;
            Readings& after = ramps[index].readings;
            const Readings moved = slice(after, 1, turn);
            before.insert(before.end(), moved.begin(), moved.end());
            after = slice(after, turn, after.size() - 1);
            has_moved_far = true;
        }
    }
    return has_moved_far;
}

}  // namespace crosstile
