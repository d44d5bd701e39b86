#include "sim/run/step_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/trace/account_sums.h"

namespace crosstile {
namespace {

/// The standard error that is aimed at, as a share of the job's time: 1% is four of them.
constexpr double standard_error = 0.0025;
/// The most that `owed_` may be, as such a share.
constexpr double most_owed = 0.001;
/// Activity changes as training goes on, so sampling never stops, and old samples are dropped.
constexpr std::int64_t widest_gap = 63;
constexpr std::size_t samples_kept = 8;
constexpr std::int64_t least_comparisons = 4;
/// Training has a barrier after each step, and so no more than these in the machine.
constexpr std::int64_t steps_of_no_backlog = 1;

double distance(Seconds a, Seconds b) { return std::abs((a - b).value()); }

}  // namespace

bool WorkLevel::shifts_with(double work) {
    constexpr std::size_t window = 8;
    constexpr double least_shift = 0.02;
    constexpr double standard_errors = 5;
    latest_.push_back(work);
    if (latest_.size() > window) {
        count_ += 1;
        sum_ += latest_.front();
        squares_ += latest_.front() * latest_.front();
        latest_.pop_front();
    }
    if (count_ < window) {
        return false;
    }
    const double level = sum_ / count_;
    const double variance = std::max(squares_ / count_ - level * level, 0.0);
    const double shift = std::accumulate(latest_.begin(), latest_.end(), 0.0) / window - level;
    if (std::abs(shift) <=
        std::max(least_shift * level, standard_errors * std::sqrt(variance / window))) {
        return false;
    }
    *this = {};
    return true;
}

// The difference between two samples has twice the variance of one.
double StepSampler::Stratum::variance() const {
    return comparisons == 0 ? 0.0 : squared_errors / static_cast<double>(2 * comparisons);
}

StepSampler::Sample* StepSampler::Stratum::nearest(Seconds on_tiles, std::int64_t most_copies) {
    Sample* best = nullptr;
    for (Sample& sample : recent) {
        if (sample.copies < most_copies &&
            (best == nullptr ||
             distance(sample.on_tiles, on_tiles) <= distance(best->on_tiles, on_tiles))) {
            best = &sample;
        }
    }
    return best;
}

// While the first layers gain on the last, steps end at another pace than they will later.
bool StepSampler::is_warm() const {
    const std::int64_t filling = filled_at_ - shifted_at_;
    return done_ - shifted_at_ >
           std::max(2 * most_in_flight_, filling + std::min<std::int64_t>(filling, 64));
}

// Other work can move the slowest point of a pipeline. Until the backlog before the old one is
// gone, steps still end at the old pace, and none may stand for another.
void StepSampler::follow_backlog(const StepWork& work, std::int64_t in_flight) {
    if (level_.shifts_with(work.on_tiles.value()) && in_flight > steps_of_no_backlog) {
        retire_all();
        shifted_at_ = filled_at_ = done_;
        least_in_flight_ = most_in_flight_ = in_flight;
    }
    if (in_flight < least_in_flight_ || in_flight > most_in_flight_) {
        least_in_flight_ = std::min(least_in_flight_, in_flight);
        most_in_flight_ = std::max(most_in_flight_, in_flight);
        filled_at_ = done_;
    }
}

// With one step timed after every g of N, the variance of the sum is about N g times a step's.
std::int64_t StepSampler::longest_gap(const Stratum& stratum) const {
    if (stratum.comparisons < least_comparisons) {
        return 0;
    }
    const std::int64_t most = std::min(widest_gap, 2 * stratum.comparisons);
    const double error = standard_error * sampled_time_.value() / static_cast<double>(samples_);
    const double allowed = static_cast<double>(steps_) * error * error;
    return allowed >= static_cast<double>(most) * stratum.variance()
               ? most
               : static_cast<std::int64_t>(allowed / stratum.variance());
}

// Samples are chosen so that their work adds up to that of the steps they stand for. So a trend
// leaves no bias, and a step with unusual work is timed itself.
bool StepSampler::pass_over(const StepWork& work) {
    Stratum& stratum = strata_[work.transfers];
    const std::int64_t gap = longest_gap(stratum);
    const Seconds wanted = owed_ + work.on_tiles;
    Sample* sample = stratum.gap < gap ? stratum.nearest(wanted, 2 * gap) : nullptr;
    if (sample == nullptr || distance(sample->on_tiles, wanted) * static_cast<double>(samples_) >
                                 most_owed * sampled_time_.value() * static_cast<double>(steps_)) {
        stratum.gap = 0;
        return false;
    }
    owed_ = wanted - sample->on_tiles;
    ++sample->copies;
    ++stratum.gap;
    ++untimed_;
    return true;
}

bool StepSampler::choose(const StepWork& work, std::int64_t begun) {
    follow_backlog(work, begun - done_);
    // A step overlaps the one before it, so the machine must see every change between strata.
    const bool repeats = std::exchange(last_transfers_, work.transfers) == work.transfers;
    if (repeats && begun < steps_ - untimed_ && is_warm() && pass_over(work)) {
        return false;
    }
    under_way_.emplace_back(work, repeats);
    return true;
}

void StepSampler::observe(Seconds now, const Account& account) {
    const auto [work, repeats] = under_way_.front();
    under_way_.pop_front();
    ++done_;
    // Once the last step has been chosen the machine drains, and its steps stand for no others.
    const bool drains = done_ + std::ssize(under_way_) + untimed_ == steps_;
    if (drains || !is_warm()) {
        last_ = nullptr;
        return;
    }
    const auto mark = std::make_shared<Account>(account);
    mark->elapsed = now;
    const Sample sample{work.on_tiles, std::exchange(last_, mark), mark};
    if (!sample.before || !repeats) {
        return;
    }
    Stratum& stratum = strata_[work.transfers];
    if (const Sample* like = stratum.nearest(work.on_tiles, INT64_MAX)) {
        stratum.squared_errors += std::pow(distance(like->time(), sample.time()), 2);
        ++stratum.comparisons;
    }
    sampled_time_ += sample.time();
    ++samples_;
    stratum.recent.push_back(sample);
    if (stratum.recent.size() > samples_kept) {
        retire_oldest(stratum);
    }
}

// A sample's own error counts for each of its copies, and each copy has an error of its own.
void StepSampler::retire_oldest(Stratum& stratum) {
    const Sample& oldest = stratum.recent.front();
    if (oldest.copies > 0) {
        const auto copies = static_cast<double>(oldest.copies);
        add_times(copied_, *oldest.before, *oldest.after, copies);
        stratum.squared_copies += copies * copies + copies;
    }
    stratum.recent.pop_front();
}

void StepSampler::retire_all() {
    for (auto& entry : strata_) {
        Stratum& stratum = entry.second;
        while (!stratum.recent.empty()) {
            retire_oldest(stratum);
        }
        variance_ += stratum.squared_copies * stratum.variance();
    }
    strata_.clear();
}

void StepSampler::finish(Account& account) {
    retire_all();
    account.elapsed_variance += variance_;
    add_times(account, {}, copied_, 1.0);
    account.untimed_steps += untimed_;
}

}  // namespace crosstile
