#include "sim/run/steady_state.h"

#include <algorithm>
#include <cmath>

#include "models/base/arithmetic.h"

namespace crosstile {

SteadyState::SteadyState(std::int64_t rounds, std::int64_t cycle, std::int64_t least_window)
    : patience_(std::max<std::int64_t>(rounds / 16, 48)),
      cycle_(cycle),
      unit_(cycle * ceil_div(std::max<std::int64_t>(least_window, 8), 2 * cycle)) {}

bool SteadyState::observe(Seconds now, const Account& account,
                          const std::function<std::vector<double>()>& progress) {
    if (++round_ % cycle_ == 0) {
        times_.push_back(now);
    }
    if (round_ > 4 * unit_) {
        unit_ *= 2;
        begin_ = std::move(middle_);
        middle_ = std::move(end_);
    }
    if (round_ % unit_ != 0) {
        return false;
    }
    const std::int64_t place = round_ / unit_;
    (place == 1 ? begin_ : (place == 2 ? middle_ : end_)) = {round_, now, account, progress()};
    return place > 2 && is_straight() && have_stages_settled() &&
           (round_ >= patience_ || unsettled_layers().empty());
}

// If the ends of the rounds stay within a band around a straight line, its slope is off by at most
// the band's width over the window's length.
bool SteadyState::is_straight() const {
    const double length = (end_.time - begin_.time).value();
    const double slope = length / static_cast<double>(window());
    double lowest = 0;
    double highest = 0;
    for (std::int64_t round = begin_.round; round <= end_.round; round += cycle_) {
        const double off =
            (times_[static_cast<std::size_t>(round / cycle_)] - begin_.time).value() -
            slope * static_cast<double>(round - begin_.round);
        lowest = std::min(lowest, off);
        highest = std::max(highest, off);
    }
    return length > 0 && highest - lowest <= tolerance * length;
}

// While a stage fills the buffers behind it, it takes more than its final part of the resources
// that it shares, and the rounds may end evenly but at a passing pace.
bool SteadyState::have_stages_settled() const {
    const auto rounds = static_cast<double>(window());
    double drift = 0;
    for (std::size_t stage = 0; stage < end_.progress.size(); ++stage) {
        drift =
            std::max(drift, std::abs((end_.progress[stage] - begin_.progress[stage]) / rounds - 1));
    }
    Ticks shared = 0;
    for (std::size_t id = 0; id < end_.account.resources.size(); ++id) {
        if (const Account::Use& use = end_.account.resources[id]; use.is_shared) {
            shared = std::max(shared, use.occupied - begin_.account.resources[id].occupied);
        }
    }
    return drift * (Timebase().seconds(shared) / (end_.time - begin_.time)) <= 2 * tolerance;
}

bool SteadyState::have_spans_settled(std::size_t layer) const {
    const double round = (end_.time - begin_.time).value() / static_cast<double>(window());
    const auto phases = every<Phase>();
    return std::all_of(phases.begin(), phases.end(), [&](Phase phase) {
        const auto mean = [&](const Mark& from, const Mark& to) {
            const Seconds spans =
                to.account.layers[layer][phase].latency - from.account.layers[layer][phase].latency;
            return spans.value() / static_cast<double>(to.round - from.round);
        };
        const double later = mean(middle_, end_);
        return std::abs(later - mean(begin_, middle_)) <= tolerance * std::max(later, round);
    });
}

std::vector<std::size_t> SteadyState::unsettled_layers() const {
    std::vector<std::size_t> layers;
    for (std::size_t layer = 0; layer < end_.account.layers.size(); ++layer) {
        if (!have_spans_settled(layer)) {
            layers.push_back(layer);
        }
    }
    return layers;
}

double SteadyState::busy_share(std::size_t layer, Phase phase) const {
    return (end_.account.layers[layer][phase].busy - begin_.account.layers[layer][phase].busy) /
           (end_.time - begin_.time);
}

// The one place that knows which of an account's fields are times.
void SteadyState::extrapolate(std::int64_t rounds, const Account& work, Account& account) const {
    const Account& from = begin_.account;
    const Account& to = end_.account;
    const double windows = static_cast<double>(rounds) / static_cast<double>(window());
    const Timebase timebase;
    const Seconds added = windows * (end_.time - begin_.time);
    account.elapsed += added;
    const Ticks longest = timebase.ticks(account.elapsed);
    account.transactions +=
        std::llround(windows * static_cast<double>(to.transactions - from.transactions));
    const auto add_times = [&](const PhaseRecord& first, const PhaseRecord& last,
                               PhaseRecord& record) {
        record.latency += windows * (last.latency - first.latency);
        record.busy += windows * (last.busy - first.busy);
        for (const ResourceKind kind : every<ResourceKind>()) {
            record.queued[kind] += windows * (last.queued[kind] - first.queued[kind]);
        }
    };
    for (const Phase phase : every<Phase>()) {
        add_times(from.whole[phase], to.whole[phase], account.whole[phase]);
        for (std::size_t layer = 0; layer < account.layers.size(); ++layer) {
            PhaseRecord& record = account.layers[layer][phase];
            add_times(from.layers[layer][phase], to.layers[layer][phase], record);
            record.counts += work.layers[layer][phase].counts;
            record.energy += work.layers[layer][phase].energy;
            record.items += work.layers[layer][phase].items;
        }
    }
    for (std::size_t id = 0; id < account.resources.size(); ++id) {
        Account::Use& use = account.resources[id];
        const Ticks occupied = to.resources[id].occupied - from.resources[id].occupied;
        // A queue may be longer at one end of the window than at the other.
        use.occupied = static_cast<Ticks>(
            std::min(static_cast<double>(use.occupied) + windows * static_cast<double>(occupied),
                     static_cast<double>(longest)));
        use.bytes_read += work.resources[id].bytes_read;
        use.bytes_written += work.resources[id].bytes_written;
        use.weight_bytes_read += work.resources[id].weight_bytes_read;
        use.weight_bytes_written += work.resources[id].weight_bytes_written;
    }
}

}  // namespace crosstile
