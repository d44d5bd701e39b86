#include "sim/run/driver/token_work.h"

#include <algorithm>

namespace crosstile {
namespace {

/// A digital tile reads each vector once.
class PlainReads : public ActivitySource {
public:
    void set_vectors_per_step(std::int64_t /*vectors*/) override {}
    void read(ReadDirection /*direction*/, const BurstPosition& burst,
              Vectors<const float> /*inputs*/, Vectors<float> /*outputs*/,
              std::vector<ReadActivity>& activity) override {
        activity.resize(activity.size() + static_cast<std::size_t>(burst.count));
    }
    void update(const BurstPosition& /*burst*/, Vectors<const float> /*x*/,
                Vectors<const float> /*d*/, double /*learning_rate*/,
                UpdateActivity& /*activity*/) override {}
    void end_step(std::int64_t /*step*/, UpdateActivity& /*activity*/) override {}
};

}  // namespace

TokenWork::TokenWork(const Generation& generation, const Routing& routing,
                     std::vector<Round> rounds, std::int64_t steps)
    : generation_(generation), routing_(routing), rounds_(std::move(rounds)), steps_(steps) {
    for (const Round& round : rounds_) {
        first_samples_.push_back(first_samples_.back() + round.positions.size());
    }
}

const Round& TokenWork::round_of(std::int64_t sample) const {
    const auto after = std::ranges::upper_bound(first_samples_, sample);
    return rounds_[static_cast<std::size_t>(after - first_samples_.begin() - 1)];
}

std::int64_t TokenWork::last_boundary(std::int64_t samples) const {
    return *std::prev(std::ranges::upper_bound(first_samples_, samples));
}

const TokenWork::Passed& TokenWork::passed(const Gate& gate) {
    const auto [entry, is_new] = passed_.try_emplace(gate);
    Passed& counts = entry->second;
    if (!is_new) {
        return counts;
    }
    const std::int64_t first_for_head =
        generation_.scores_prompt ? 0 : generation_.past + generation_.prompt - 1;
    for (const Round& round : rounds_) {
        for (std::int64_t position = round.positions.begin; position < round.positions.end;
             ++position) {
            const bool passes = gate.kind == Gate::Kind::head
                                    ? position >= first_for_head
                                    : routing_.is_chosen({round.sequence, position}, gate.expert);
            counts.samples.push_back(counts.samples.back() + (passes ? 1 : 0));
        }
    }
    const auto each = static_cast<std::size_t>(batch());
    for (std::size_t end = each; end < counts.samples.size(); end += each) {
        counts.steps.push_back(counts.steps.back() +
                               (counts.samples[end] > counts.samples[end - each] ? 1 : 0));
    }
    return counts;
}

TokenWork::Active TokenWork::active(const Gate& gate, Range firings, std::int64_t each) {
    const std::int64_t start_of_step = firings.begin - firings.begin % (each * batch());
    if (gate.is_open()) {
        return {firings, firings.begin - start_of_step};
    }
    const std::vector<std::int32_t>& samples = passed(gate).samples;
    const auto before = [&](std::int64_t firing) {
        const auto sample = static_cast<std::size_t>(firing / each);
        const std::int64_t within = firing % each;
        return samples[sample] * each +
               (within > 0 && samples[sample + 1] > samples[sample] ? within : 0);
    };
    return {{before(firings.begin), before(firings.end)},
            before(firings.begin) - before(start_of_step)};
}

TokenWork::Active TokenWork::active_steps(const Gate& gate, Range steps) {
    if (gate.is_open()) {
        return {steps};
    }
    const std::vector<std::int32_t>& before = passed(gate).steps;
    return {{before[static_cast<std::size_t>(steps.begin)],
             before[static_cast<std::size_t>(steps.end)]}};
}

void TokenWork::note_moved(const Amount& amount, std::int64_t bytes) {
    if (amount.is_cache) {
        (amount.of == Amount::Of::appended ? cache_written_bytes : cache_read_bytes) += bytes;
    }
}

TileJob cache_tile_job(const CacheWork& cache, const Action& action, std::int64_t positions,
                       std::int64_t tokens) {
    static PlainReads reads;
    BlockShape shape = cache.loads[action.block];
    (shape.rows == 0 ? shape.rows : shape.columns) = positions;
    return {.operation = action.operation,
            .shape = shape,
            .source = &reads,
            .precision = cache.precision,
            .burst = {.count = tokens * cache.shape.heads / cache.shape.key_heads}};
}

}  // namespace crosstile
