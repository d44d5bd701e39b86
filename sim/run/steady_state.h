#pragma once

#include <functional>

#include "sim/trace/ledger.h"

namespace crosstile {

/// Watches a run's rounds, which are steps or epochs, for the point from which they take one time.
/// The first quarter or third of the rounds so far is warm-up, and the rest are its window.
class SteadyState {
public:
    /// The most that an error of the mean time of a round may be, by each test, as a share of it.
    static constexpr double tolerance = 0.003;

    /// Of `rounds` in all. They are compared in whole cycles of `cycle`, and a window has at least
    /// `least_window`.
    SteadyState(std::int64_t rounds, std::int64_t cycle, std::int64_t least_window);

    /// Call it at the end of every round. `progress` gives the rounds that each stage has done.
    /// Returns whether the window that ends here is steady.
    bool observe(Seconds now, const Account& account,
                 const std::function<std::vector<double>()>& progress);

    /// These are of the last window that was found steady.
    [[nodiscard]] std::int64_t window() const { return end_.round - begin_.round; }
    [[nodiscard]] std::int64_t cycle() const { return cycle_; }
    /// The layers whose spans were still changing. A layer that is a little faster than the next
    /// can take hundreds of rounds to fill its buffer, which a short run does not wait for.
    [[nodiscard]] std::vector<std::size_t> unsettled_layers() const;
    /// The part of the window's time in which a layer's phase was at work.
    [[nodiscard]] double busy_share(std::size_t layer, Phase phase) const;
    /// Adds `rounds` more rounds to `account`: their times from the window, and all else from
    /// `work`. Throws TimeOverflow if the clock could not have counted them.
    void extrapolate(std::int64_t rounds, const Account& work, Account& account) const;

private:
    struct Mark {
        std::int64_t round = 0;
        Seconds time;
        Account account;
        std::vector<double> progress;
    };

    [[nodiscard]] bool is_straight() const;
    [[nodiscard]] bool have_stages_settled() const;
    [[nodiscard]] bool have_spans_settled(std::size_t layer) const;

    std::int64_t patience_;  ///< The round from which the spans need not have settled.
    std::int64_t cycle_;
    std::int64_t unit_;  ///< Marks fall at 1, 2, 3 and 4 times this, and then it doubles.
    std::int64_t round_ = 0;
    std::vector<Seconds> times_{Seconds()};  ///< By cycle.
    Mark begin_;
    Mark middle_;
    Mark end_;
};

}  // namespace crosstile
