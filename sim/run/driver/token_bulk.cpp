#include "sim/run/driver/bulk_work.h"

// The bulk work of a language model, whose firings differ from token to token.

namespace crosstile {

void BulkWork::add(TokenWork& tokens) {
    for (const Round& round : tokens.rounds()) {
        ++rounds_[{round.positions.begin, round.positions.end}];
    }
    for (LaneWork& work : lanes_) {
        const Lane& lane = *work.lane;
        const Actor& actor = *lane.actor;
        const bool is_by_step = actor.fires_once() || (work.is_changeover && !actor.is_sequential);
        const auto active = [&](const Gate& gate, Range steps) {
            const std::int64_t each = work.per_step(tokens.batch());
            return (is_by_step ? tokens.active_steps(gate, steps)
                               : tokens.active(gate, {steps.begin * each, steps.end * each},
                                               actor.firings))
                .firings.size();
        };
        const auto own_part = [&work](std::int64_t all) {
            return Range{std::llround(work.share_before * static_cast<double>(all)),
                         std::llround(work.share_after * static_cast<double>(all))};
        };
        for (std::size_t index = 0; index < work.amounts.size(); ++index) {
            const Lane::Post& post = lane.posts[index];
            const Amount& amount = post.action->amount;
            const Gate& gate = actor.gate_of(amount);
            if (amount.is_by_position()) {
                work.amounts[index] = sum_over_rounds(amount, actor.cache.value().shape);
                tokens.note_moved(amount, work.amounts[index]);
            } else if (amount.of == Amount::Of::windows) {
                std::int64_t all = 0;
                for (std::int64_t step = 0; step < tokens.steps(); ++step) {
                    all += amount.total(nullptr, 0, active(gate, {step, step + 1}), actor.window);
                }
                work.amounts[index] = own_part(all).size();
            } else {
                const Range own = own_part(active(gate, {0, tokens.steps()}));
                work.amounts[index] = amount.total(post.reach, own.end, 0, actor.window) -
                                      amount.total(post.reach, own.begin, 0, actor.window);
            }
        }
        add_activity(work, {0, tokens.steps()},
                     own_part(active(actor.gate, {0, tokens.steps()})).size(), tokens.batch());
    }
}

// The layers ask for the same few sums.
std::int64_t BulkWork::sum_over_rounds(const Amount& amount, const CacheShape& shape) {
    const auto [entry, is_new] =
        sums_.try_emplace({amount.of, amount.factor, amount.stripe, shape.window.value_or(0)}, 0);
    for (auto round = rounds_.begin(); is_new && round != rounds_.end(); ++round) {
        const Range positions{round->first.first, round->first.second};
        entry->second += round->second * amount.scaled(count_in_round(amount, shape, positions));
    }
    return entry->second;
}

void BulkWork::issue_to_cache_tile(Sequencer& sequencer, const LaneWork& work,
                                   const Lane::Post& post) {
    const CacheWork& cache = work.lane->actor->cache.value();
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> jobs;  // by positions and tokens
    for (const auto& [ends, count] : rounds_) {
        const Range positions{ends.first, ends.second};
        jobs[{count_in_round(post.action->amount, cache.shape, positions), positions.size()}] +=
            count;
    }
    for (const auto& [sizes, count] : jobs) {
        if (sizes.first > 0) {
            Command& command = sequencer.allocate();
            command.envelope.tag = work.tag;
            command.tile_job.fields() =
                cache_tile_job(cache, *post.action, sizes.first, sizes.second);
            command.tile_job.repeats = count;
            sequencer.issue(command, *post.path, *this);
        }
    }
}

}  // namespace crosstile
