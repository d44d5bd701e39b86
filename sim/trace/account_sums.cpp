#include "sim/trace/account_sums.h"

#include <algorithm>
#include <cmath>

#include "models/base/timebase.h"

namespace crosstile {
namespace {

template <typename Item>
const Item& item_or_zero(const std::vector<Item>& items, std::size_t index) {
    static const Item zero{};
    return index < items.size() ? items[index] : zero;
}

void make_room(Account& account, const Account& like) {
    account.layers.resize(std::max(account.layers.size(), like.layers.size()));
    account.resources.resize(std::max(account.resources.size(), like.resources.size()));
    account.domains.resize(std::max(account.domains.size(), like.domains.size()));
}

/// Between accounts of different jobs, a time can happen to fall. It cannot go on falling.
Seconds growth(Seconds from, Seconds to) { return std::max(to - from, Seconds()); }

void add_spans(PhaseSums& record, const PhaseSums& from, const PhaseSums& to, double weight) {
    record.latency += weight * growth(from.latency, to.latency);
    record.busy = std::min(record.busy + weight * growth(from.busy, to.busy), record.latency);
    for (const ResourceKind kind : every<ResourceKind>()) {
        record.queued[kind] += weight * growth(from.queued[kind], to.queued[kind]);
    }
}

void add_user(Account::Use& use, const Account::Use& other) {
    use.is_shared =
        use.is_shared || other.is_shared || (use.layer && other.layer && use.layer != other.layer);
    use.layer = use.layer ? use.layer : other.layer;
}

}  // namespace

void add_times(Account& account, const Account& from, const Account& to, double weight) {
    make_room(account, to);
    account.elapsed += weight * (to.elapsed - from.elapsed);
    const Ticks longest = Timebase().ticks(account.elapsed);
    account.transactions += std::llround(
        weight * std::max(static_cast<double>(to.transactions - from.transactions), 0.0));
    account.peak_power = std::max(account.peak_power, to.peak_power);
    for (const Phase phase : every<Phase>()) {
        add_spans(account.whole[phase], from.whole[phase], to.whole[phase], weight);
        for (std::size_t layer = 0; layer < to.layers.size(); ++layer) {
            add_spans(account.layers[layer][phase], item_or_zero(from.layers, layer)[phase],
                      to.layers[layer][phase], weight);
        }
    }
    for (std::size_t id = 0; id < to.domains.size(); ++id) {
        const Account::Domain& before = item_or_zero(from.domains, id);
        Account::Domain& spent = account.domains[id];
        spent.on =
            std::min(spent.on + weight * growth(before.on, to.domains[id].on), account.elapsed);
        spent.idle = std::min(spent.idle + weight * growth(before.idle, to.domains[id].idle),
                              account.elapsed - spent.on);
        spent.wakes += weight * std::max(to.domains[id].wakes - before.wakes, 0.0);
    }
    for (const Delay delay : every<Delay>()) {
        account.critical[delay] +=
            weight * std::max(to.critical[delay] - from.critical[delay], 0.0);
    }
    for (std::size_t id = 0; id < to.resources.size(); ++id) {
        Account::Use& use = account.resources[id];
        const Ticks before = item_or_zero(from.resources, id).occupied;
        const Ticks occupied = std::max(to.resources[id].occupied, before) - before;
        // A queue may be longer at one end of a window than at the other.
        use.occupied = static_cast<Ticks>(
            std::min(static_cast<double>(use.occupied) + weight * static_cast<double>(occupied),
                     static_cast<double>(longest)));
        add_user(use, to.resources[id]);
    }
}

void add_work(Account& account, const Account& work) {
    make_room(account, work);
    for (std::size_t layer = 0; layer < work.layers.size(); ++layer) {
        for (const Phase phase : every<Phase>()) {
            account.layers[layer][phase].counts += work.layers[layer][phase].counts;
            add_sums(account.layers[layer][phase].meters, work.layers[layer][phase].meters);
        }
    }
    for (std::size_t id = 0; id < work.resources.size(); ++id) {
        Account::Use& use = account.resources[id];
        use.bytes_read += work.resources[id].bytes_read;
        use.bytes_written += work.resources[id].bytes_written;
        use.weight_bytes_read += work.resources[id].weight_bytes_read;
        use.weight_bytes_written += work.resources[id].weight_bytes_written;
        add_user(use, work.resources[id]);
    }
}

}  // namespace crosstile
