#include "sim/run/steady_state.h"

#include <algorithm>
#include <cmath>

#include "models/base/arithmetic.h"
#include "sim/trace/account_sums.h"

namespace crosstile {

SteadyState::SteadyState(std::int64_t cycle, std::int64_t least_window)
    : cycle_(cycle), unit_(cycle * ceil_div(std::max<std::int64_t>(least_window, 8), 2 * cycle)) {}

bool SteadyState::observe(Seconds now, const Account& account,
                          const std::function<std::vector<double>()>& progress) {
    ++round_;
    times_.push_back(now);
    if (round_ > 8 * unit_) {
        unit_ *= 2;
        std::erase_if(marks_, [&](const Mark& mark) { return mark.round % unit_ != 0; });
    }
    if (round_ % unit_ != 0) {
        return false;
    }
    std::vector<double> done = progress();
    marks_.push_back({round_, account, std::move(done)});
    marks_.back().account.elapsed = now;
    for (first_ = (marks_.size() - 1) / 4; first_ + 2 < marks_.size(); ++first_) {
        if (is_straight() && have_actors_settled() &&
            have_spans_settled(marks_[(first_ + marks_.size() - 1) / 2])) {
            return true;
        }
    }
    return false;
}

// If the ends of the rounds stay within a band around a straight line, its slope is off by at most
// the band's width over the window's length. Each place in the cycle has a line of its own, all
// of one slope: a few whole cycles could agree by chance.
bool SteadyState::is_straight() const {
    const double length = duration().value();
    const double slope = length / static_cast<double>(window());
    for (std::int64_t first = begin().round; first < begin().round + cycle_; ++first) {
        double lowest = 0;
        double highest = 0;
        for (std::int64_t round = first; round <= end().round; round += cycle_) {
            const Seconds passed =
                times_[static_cast<std::size_t>(round)] - times_[static_cast<std::size_t>(first)];
            const double off = passed.value() - slope * static_cast<double>(round - first);
            lowest = std::min(lowest, off);
            highest = std::max(highest, off);
        }
        if (highest - lowest > tolerance * length) {
            return false;
        }
    }
    return length > 0;
}

// While an actor fills the buffers behind it, it does more than a round's work in a round. The
// rounds may end evenly, but its units' times are too high, and the pace can change when it has to
// wait.
bool SteadyState::have_actors_settled() const {
    const auto rounds = static_cast<double>(window());
    for (std::size_t actor = 0; actor < end().progress.size(); ++actor) {
        const double done = end().progress[actor] - begin().progress[actor];
        if (std::abs(done / rounds - 1) > 3 * tolerance) {
            return false;
        }
    }
    return true;
}

// A layer that is a little faster than the next can take hundreds of rounds to fill its buffer. Its
// span grows until then, and its bursts, and so its busy time, change when it is full.
bool SteadyState::have_spans_settled(const Mark& middle) const {
    const double round = duration().value() / static_cast<double>(window());
    const auto has_settled = [&](Seconds first, Seconds between, Seconds last) {
        const double earlier =
            (between - first).value() / static_cast<double>(middle.round - begin().round);
        const double later =
            (last - between).value() / static_cast<double>(end().round - middle.round);
        return std::abs(later - earlier) <= tolerance * std::max(later, round);
    };
    const auto agree = [&](const PhaseSums& first, const PhaseSums& between,
                           const PhaseSums& last) {
        return has_settled(first.latency, between.latency, last.latency) &&
               has_settled(first.busy, between.busy, last.busy);
    };
    const Account& from = begin().account;
    const Account& to = end().account;
    for (const Phase phase : every<Phase>()) {
        if (!agree(from.whole[phase], middle.account.whole[phase], to.whole[phase])) {
            return false;
        }
        for (std::size_t layer = 0; layer < to.layers.size(); ++layer) {
            if (!agree(from.layers[layer][phase], middle.account.layers[layer][phase],
                       to.layers[layer][phase])) {
                return false;
            }
        }
    }
    return true;
}

double SteadyState::busy_share(std::size_t layer, Phase phase) const {
    return (end().account.layers[layer][phase].busy - begin().account.layers[layer][phase].busy) /
           duration();
}

void SteadyState::extrapolate(std::int64_t rounds, Account& account) const {
    add_times(account, begin().account, end().account,
              static_cast<double>(rounds) / static_cast<double>(window()));
}

}  // namespace crosstile
