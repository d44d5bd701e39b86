#include "sim/config/curve/turn_fit.h"

#include <algorithm>

#include "sim/config/curve/turns.h"

namespace crosstile {
namespace {

/// Ramps that start anywhere let a turn move without dragging the next ramp along. Joined ones
/// then fix it more sharply.
enum class Starts { free, joined };

void join(const Ramp& before, Ramp& after, const ResponseFit& fit) {
    const double end = RampFilter(fit.response, fit.mix).ends_of(rising(before))[1];
    after.readings[0].level = before.is_down ? -end : end;
    if (fit.mix.lasting_share == 0) {  // the end of a fitted line is worth a quarter of its points
        after.readings[0].count *= std::max(static_cast<double>(before.readings.size()) / 4, 1.0);
    }
}

Fits fit_both_ways(const std::vector<Ramp>& ramps, Stiffness stiffness) {
    std::array<std::vector<Readings>, 2> sides;
    for (const Ramp& ramp : ramps) {
        sides[side_of(ramp)].push_back(rising(ramp));
    }
    return {fit_response(sides[0], stiffness), fit_response(sides[1], stiffness)};
}

/// The squared misses of two ramps if the pulses turned at this reading.
double cost_of_turn(const Ramp& both, std::size_t turn, const Fits& fits, Starts starts) {
    const Ramp before{slice(both.readings, 0, turn), both.is_down};
    Ramp after{slice(both.readings, turn, both.readings.size() - 1), !both.is_down};
    if (starts == Starts::joined) {
        join(before, after, fits[side_of(before)]);
    }
    // One noise for both sides, or readings would drift to the noisier.
    const NoiseMix& mix = fits[fits[0].mix.step_share() < fits[1].mix.step_share() ? 0 : 1].mix;
    const auto squares = [&](const Ramp& ramp) {
        RampFilter filter(fits[side_of(ramp)].response, mix);
        filter.add(rising(ramp));
        return filter.variance() * static_cast<double>(filter.misses().size());
    };
    return squares(before) + squares(after);
}

/// Returns whether any turn moved.
bool adjust_turns(std::vector<Ramp>& ramps, const Fits& fits, Starts starts) {
    bool has_moved = false;
    for (std::size_t index = 1; index < ramps.size(); ++index) {
        if (!ramps[index].follows_previous) {
            continue;
        }
        Readings& before = ramps[index - 1].readings;
        Readings& after = ramps[index].readings;
        Ramp both = ramps[index - 1];
        both.readings.insert(both.readings.end(), after.begin() + 1, after.end());
        const std::size_t last = both.readings.size() - 1;
        std::size_t turn = before.size() - 1;
        double least = cost_of_turn(both, turn, fits, starts);
        for (std::size_t shift = last / 8 + 1; shift > 0; shift = shift * 2 / 3) {
            for (const std::size_t other : {turn + shift, turn - std::min(shift, turn)}) {
                const double cost =
                    other > 0 && other < last ? cost_of_turn(both, other, fits, starts) : HUGE_VAL;
                if (cost < least * (1 - 1e-6)) {
                    least = cost;
                    turn = other;
                }
            }
        }
        has_moved = has_moved || turn != before.size() - 1;
        before = slice(both.readings, 0, turn);
        after = slice(both.readings, turn, last);
    }
    return has_moved;
}

Fits fit_from(std::vector<Ramp>& ramps, Stiffness first, int rounds) {
    Fits fits = fit_both_ways(ramps, first);
    for (int round = 0; round < rounds && adjust_turns(ramps, fits, Starts::free); ++round) {
        fits = fit_both_ways(ramps, first);
    }
    if (first == Stiffness::stiff) {
        adjust_turns(ramps, fits, Starts::joined);
        fits = fit_both_ways(ramps, Stiffness::supple);
    }
    for (int round = 0; round < 2 && (adjust_turns(ramps, fits, Starts::joined) || round == 0);
         ++round) {
        fits = fit_both_ways(joined_at_turns(ramps, fits), Stiffness::supple);
    }
    return fits;
}

/// A supple fit takes the end of a plateau for the next ramp's slow start, and so keeps a turn that
/// came too early. A stiff one mostly does not, but misplaces the turn before a true slow start.
Fits search_turns(std::vector<Ramp>& ramps) {
    const std::vector<Ramp> found = ramps;
    Fits best = fit_from(ramps, Stiffness::stiff, 8);
    const auto try_from = [&](std::vector<Ramp> start, Stiffness first, int rounds) {
        const Fits fits = fit_from(start, first, rounds);
        if (fits[0].score + fits[1].score < best[0].score + best[1].score) {
            ramps = std::move(start);
            best = fits;
        }
    };
    try_from(found, Stiffness::supple, 1);
    if (std::vector<Ramp> delayed = ramps; delay_turns(delayed)) {
        try_from(std::move(delayed), Stiffness::stiff, 2);
    }
    return best;
}

/// Enough of a long file, in both directions, to learn the responses that place all its turns.
std::vector<Ramp> leading_ramps(const std::vector<Ramp>& ramps) {
    constexpr std::size_t enough = 2000;  // readings each way
    std::vector<Ramp> leading;
    std::array<std::size_t, 2> readings{};
    for (const Ramp& ramp : ramps) {
        if (std::min(readings[0], readings[1]) < enough) {
            readings[side_of(ramp)] += ramp.readings.size();
            leading.push_back(ramp);
        }
    }
    return leading;
}

}  // namespace

std::vector<Ramp> joined_at_turns(std::vector<Ramp> ramps, const Fits& fits) {
    for (std::size_t index = 1; index < ramps.size(); ++index) {
        if (ramps[index].follows_previous) {
            join(ramps[index - 1], ramps[index], fits[side_of(ramps[index - 1])]);
        }
    }
    return ramps;
}

Fits fit_with_turns(std::vector<Ramp>& ramps) {
    if (std::none_of(ramps.begin(), ramps.end(),
                     [](const Ramp& ramp) { return ramp.follows_previous; })) {
        return fit_both_ways(ramps, Stiffness::supple);
    }
    std::vector<Ramp> leading = leading_ramps(ramps);
    if (leading.size() == ramps.size()) {
        return search_turns(ramps);
    }
    const Fits fits = search_turns(leading);
    adjust_turns(ramps, fits, Starts::free);
    adjust_turns(ramps, fits, Starts::joined);
    return fit_both_ways(joined_at_turns(ramps, fits), Stiffness::supple);
}

}  // namespace crosstile
