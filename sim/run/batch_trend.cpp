#include "sim/run/batch_trend.h"

#include <algorithm>
#include <cmath>

#include "sim/trace/account_sums.h"

namespace crosstile {
namespace {

/// While filling and draining are more than this share of a probe, its pipelines may not have been
/// full, and its pace is not that of a larger batch.
constexpr double most_fixed_share = 0.2;
/// The bytes on the networks may be off their line by this share. They are little of the energy.
constexpr double most_routed_beyond = 0.015;

/// The networks' work depends on which replica or core took each burst, which bulk work estimates.
bool is_routed(std::size_t row) {
    return row == static_cast<std::size_t>(CostItem::noc) ||
           row == static_cast<std::size_t>(CostItem::link);
}

double rounds_of(const PhaseSums& sums, std::size_t row) {
    return row < sums.meters.size() ? sums.meters[row].rounds : 0.0;
}

}  // namespace

void BatchTrend::add(std::int64_t batch, Account account, Joules energy) {
    probes_.push_back({batch, std::move(account), energy});
}

double BatchTrend::reach() const {
    return static_cast<double>(batch_ - from_end(0).batch) /
           static_cast<double>(from_end(0).batch - from_end(1).batch);
}

template <typename Figure>
double BatchTrend::predicted(Figure figure) const {
    return figure(from_end(0)) + reach() * (figure(from_end(0)) - figure(from_end(1)));
}

template <typename Figure>
double BatchTrend::slope(Figure figure, std::size_t place) const {
    return (figure(from_end(place)) - figure(from_end(place + 1))) /
           static_cast<double>(from_end(place).batch - from_end(place + 1).batch);
}

// With only two probes, the mean of the larger stands in for an earlier slope.
template <typename Figure>
double BatchTrend::doubt(Figure figure) const {
    const auto last = static_cast<double>(from_end(0).batch);
    const double other = probes_.size() == 2 ? figure(from_end(0)) / last : slope(figure, 1);
    return std::abs(slope(figure, 0) - other) * (static_cast<double>(batch_) - last);
}

template <typename Figure>
bool BatchTrend::is_straight(Figure figure) const {
    const double mean = figure(from_end(0)) / static_cast<double>(from_end(0).batch);
    return doubt(figure) <= tolerance * predicted(figure) &&
           slope(figure, 0) >= (1 - most_fixed_share) * mean;
}

bool BatchTrend::has_settled() const {
    const auto time = [](const Probe& probe) { return probe.account.elapsed.value(); };
    if (probes_.size() < least_probes_ || !is_straight(time) ||
        !is_straight([](const Probe& probe) { return probe.energy.value(); })) {
        return false;
    }
    // Probes can agree by chance, while one phase gains on its pace and another loses.
    return std::ranges::all_of(every<Phase>(), [&](Phase phase) {
        return doubt([phase](const Probe& probe) {
                   return probe.account.whole[phase].latency.value();
               }) <= 2 * tolerance * predicted(time);
    });
}

bool BatchTrend::foresees(const Account& work, const Target& target) const {
    Seconds missed;
    double routed = 0;
    double routed_beyond = 0;
    for (LayerId layer = 0; layer < work.layers.size(); ++layer) {
        const std::vector<Meters::Row>& rows = target.meters_of(layer).rows();
        for (const Phase phase : every<Phase>()) {
            for (std::size_t row = 0; row < rows.size(); ++row) {
                const double expected = predicted([&](const Probe& probe) {
                    return rounds_of(probe.account.layers[layer][phase], row);
                });
                const double rounds = rounds_of(work.layers[layer][phase], row);
                if (is_routed(row)) {
                    routed += rounds;
                    routed_beyond += rounds - expected;
                } else {
                    missed += std::abs(rounds - expected) *
                              rows[row].prices[phase].value_or(Price()).time;
                }
            }
        }
    }
    return std::abs(routed_beyond) <= most_routed_beyond * routed &&
           missed.value() <= tolerance * predicted([](const Probe& probe) {
                                 return probe.account.elapsed.value();
                             });
}

void BatchTrend::extrapolate(Account& account) const {
    const Account& last = from_end(0).account;
    const Seconds before = account.elapsed;
    Delays critical = account.critical;
    add_times(account, {}, last, 1.0);
    add_times(account, from_end(1).account, last, reach());
    // The first probe does not follow its critical path, so the last one's shares stand.
    for (const Delay delay : every<Delay>()) {
        critical[delay] += (account.elapsed - before) / last.elapsed * last.critical[delay];
    }
    account.critical = critical;
}

}  // namespace crosstile
