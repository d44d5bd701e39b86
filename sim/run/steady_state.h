#pragma once

#include <functional>

#include "sim/trace/account.h"

namespace crosstile {

/// Watches a run's rounds, which are steps or epochs, for the point from which they take one time.
/// Its window is the longest run of the latest rounds that is steady; those before are warm-up.
class SteadyState {
public:
    /// The most that an error of the mean time of a round may be, by each test, as a share of it.
    static constexpr double tolerance = 0.003;

    /// Rounds are compared in whole cycles of `cycle`, and a window has at least `least_window`.
    SteadyState(std::int64_t cycle, std::int64_t least_window);

    /// Call it at the end of every round. `progress` gives the rounds that each actor has done,
    /// and may bring `account` up to date.
    /// Returns whether a window that ends here is steady.
    bool observe(Seconds now, const Account& account,
                 const std::function<std::vector<double>()>& progress);

    /// These are of the last window that was found steady.
    [[nodiscard]] std::int64_t window() const { return end().round - begin().round; }
    [[nodiscard]] std::int64_t cycle() const { return cycle_; }
    /// The part of the window's time in which a layer's phase was at work.
    [[nodiscard]] double busy_share(std::size_t layer, Phase phase) const;
    /// Adds the times of `rounds` more rounds to `account`. Throws TimeOverflow if the clock could
    /// not have counted them.
    void extrapolate(std::int64_t rounds, Account& account) const;

private:
    struct Mark {
        std::int64_t round = 0;
        Account account;
        std::vector<double> progress;
    };

    [[nodiscard]] const Mark& begin() const { return marks_[first_]; }
    [[nodiscard]] const Mark& end() const { return marks_.back(); }
    [[nodiscard]] Seconds duration() const {
        return end().account.elapsed - begin().account.elapsed;
    }
    [[nodiscard]] bool is_straight() const;
    [[nodiscard]] bool have_actors_settled() const;
    [[nodiscard]] bool have_spans_settled(const Mark& middle) const;

    std::int64_t cycle_;
    std::int64_t unit_;  ///< Marks fall at 1 to 8 times this, and then it doubles.
    std::int64_t round_ = 0;
    std::vector<Seconds> times_{Seconds()};  ///< By round.
    std::vector<Mark> marks_;
    std::size_t first_ = 0;  ///< The mark at which the window begins. It ends at the last.
};

}  // namespace crosstile
