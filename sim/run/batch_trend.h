#pragma once

#include "sim/compile/program.h"
#include "sim/trace/account.h"

namespace crosstile {

/// Once the samples of a batch have settled into a period, each further one adds the same to every
/// time of its step. This finds that line from probes: the same program, with the large batch's
/// buffers and bursts, run on ever more of its samples.
class BatchTrend {
public:
    /// The most that an error may be, by each test, as a share of the whole batch's figure.
    static constexpr double tolerance = 0.004;

    /// `least_probes` is 2 or 3.
    BatchTrend(std::int64_t batch, std::size_t least_probes)
        : batch_(batch), least_probes_(least_probes) {}

    /// Each probe must be larger than the last.
    void add(std::int64_t batch, Account account, Joules energy);
    /// Whether the last probes lie on one line, which can be followed to the whole batch.
    [[nodiscard]] bool has_settled() const;
    /// Whether that line also leads to the whole batch's `work`. It does not if a costly event,
    /// such as a transfer, is too rare to have shown in the probes, or if replicas do not yet
    /// share the work as they will.
    [[nodiscard]] bool foresees(const Account& work, const Target& target) const;
    /// Adds the whole batch's times. Throws TimeOverflow if the clock could not have counted them.
    void extrapolate(Account& account) const;

private:
    struct Probe {
        std::int64_t batch = 0;
        Account account;
        Joules energy;
    };

    [[nodiscard]] const Probe& from_end(std::size_t place) const {
        return probes_[probes_.size() - 1 - place];
    }
    /// The rest of the batch, in multiples of the distance between the last two probes.
    [[nodiscard]] double reach() const;
    template <typename Figure>
    [[nodiscard]] double predicted(Figure figure) const;
    template <typename Figure>
    [[nodiscard]] double slope(Figure figure, std::size_t place) const;
    /// How far the figure of the whole batch would move if the probes before gave its slope.
    template <typename Figure>
    [[nodiscard]] double doubt(Figure figure) const;
    template <typename Figure>
    [[nodiscard]] bool is_straight(Figure figure) const;

    std::int64_t batch_;
    std::size_t least_probes_;
    std::vector<Probe> probes_;
};

}  // namespace crosstile
