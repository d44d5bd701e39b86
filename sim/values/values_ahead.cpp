#include "sim/values/values_ahead.h"

#include <algorithm>

#include "sim/values/narrow_updates.h"

namespace crosstile {
namespace {

std::int64_t samples_that_suit_the_cache(const Program& program, std::int64_t batch) {
    constexpr std::int64_t words_of_a_stream = 3'300'000;
    std::int64_t largest = 1;
    for (const Stream& stream : program.streams) {
        largest = std::max(largest, stream.width * stream.vectors);
    }
    return std::min(std::clamp<std::int64_t>(words_of_a_stream / largest, 1, 384), batch);
}

/// Going backward, windows add to the same gradients, so a thread takes whole samples. All of them,
/// if the shares would be so uneven that sharing each piece's tiles is better.
std::int64_t samples_for_a_thread(std::int64_t samples, std::int64_t threads) {
    const std::int64_t share = ceil_div(samples, threads);
    return 4 * share * threads <= 5 * samples ? share : samples;
}

void use_aware_block(AwareBlock& block, const Firings& piece, const TileJob& job) {
    if (piece.actor->kind == ActorKind::forward) {
        block.forward(piece.position, job.inputs, job.outputs);
    } else if (piece.actor->kind == ActorKind::backward) {
        block.backward(job.inputs, job.outputs, piece.position.count);
    } else {
        block.add_gradients(job.inputs, job.gradients, piece.position.count);
    }
}

}  // namespace

ValuesAhead::ValuesAhead(const Target& target, ProgramValues& values, NetworkState& state, Job job)
    : target_(target),
      values_(values),
      program_(values.program()),
      state_(state),
      job_(std::move(job)),
      samples_at_once_(program_.task == Task::training
                           ? job_.batch
                           : samples_that_suit_the_cache(program_, job_.batch)),
      last_used_by_(program_.actors.size()),
      narrow_updates_(narrow_updates(target, program_, state.pool().size())),
      is_off_chip_(program_.task == Task::training && trains_off_chip(target.config.analog)) {
    for (StreamId id = 0; id < program_.streams.size(); ++id) {
        const Stream& stream = program_.streams[id];
        if (!stream.readers.empty() || stream.writer) {
            last_used_by_[stream.readers.empty() ? stream.writer.value_or(0)
                                                 : stream.readers.back().actor]
                .push_back(id);
        }
    }
    for (std::size_t index = 0; index < state.matrices.size(); ++index) {
        for (AnalogTile& tile : state.matrices[index].tiles) {
            tile.set_vectors_per_step(job_.batch *
                                      target.mapping.matrices[index].vectors_per_sample);
        }
    }
}

ActivityLog ValuesAhead::advance() {
    ActivityLog log{job_.first_step + step_,
                    {sample_, std::min(sample_ + samples_at_once_, job_.batch)}};
    const Range samples{step_ * job_.batch + log.samples.begin,
                        step_ * job_.batch + log.samples.end};
    log.actors.resize(program_.actors.size());
    if (is_off_chip_) {
        state_.begin_aware_step(log.step);
    }
    for (ActorId id = 0; id < program_.actors.size(); ++id) {
        const Actor& actor = program_.actors[id];
        if (actor.kind == ActorKind::program_tiles) {
            continue;
        }
        if (log.actors[id].empty()) {  // or it ran beside an earlier one
            const bool is_narrow =
                actor.kind == ActorKind::update &&
                std::count(narrow_updates_.begin(), narrow_updates_.end(), id) > 0;
            if (is_narrow) {
                run_narrow_updates(samples, log);
            } else if (values_.passes_gate && !actor.gate.is_open()) {
                run_gated(actor, samples, log.actors[id]);
            } else {
                run_actor(actor, samples, log.actors[id]);
            }
        }
        if (!is_off_chip_) {
            record(actor, log.actors[id]);
        }
        // No tile hears of the updates that a core accumulates.
        if (const MappedMatrix* matrix = target_.tiles_of(actor);
            matrix != nullptr && (actor.kind != ActorKind::update ||
                                  !target_.traits_for(*matrix).accumulates_digitally)) {
            log.unread += static_cast<std::int64_t>(log.actors[id].size()) *
                          actor.firings_per_step(samples.size());
        }
        for (const Access& access : actor.writes) {
            values_.complete(access.stream, samples.end);
        }
        for (const StreamId stream : last_used_by_[id]) {
            values_.release(stream, samples.end);
        }
    }
    if (is_off_chip_) {
        state_.end_aware_step(job_.learning_rate);
    }
    sample_ = log.samples.end % job_.batch;
    step_ += sample_ == 0 ? 1 : 0;
    if (sample_ == 0 && job_.on_step_done) {
        job_.on_step_done(log.step);
    }
    return log;
}

/// Takes each run of the samples that pass the actor's gate. The others keep zeros as their
/// results.
void ValuesAhead::run_gated(const Actor& actor, Range samples, BlockLogs& logs) {
    values_.open(actor, samples.end);
    std::int64_t first = samples.begin;
    for (std::int64_t end = first; end <= samples.end; ++end) {
        if (end < samples.end && values_.passes_gate(actor.gate, end)) {
            continue;
        }
        BlockLogs own;
        if (first < end) {
            run_actor(actor, {first, end}, own);
            logs.resize(own.size());
        }
        for (std::size_t block = 0; block < own.size(); ++block) {
            std::ranges::copy(own[block].reads, std::back_inserter(logs[block].reads));
        }
        first = end + 1;
    }
}

void ValuesAhead::run_narrow_updates(Range samples, ActivityLog& log) {
    for (const ActorId id : narrow_updates_) {
        values_.open(program_.actors[id], samples.end);  // so that no thread changes a stream
    }
    state_.pool().for_each(narrow_updates_.size(), [&](std::size_t index) {
        const ActorId id = narrow_updates_[index];
        run_actor(program_.actors[id], samples, log.actors[id]);
    });
}

void ValuesAhead::finish() {
    while (!is_done()) {
        advance();
        if (job_.on_progress) {
            job_.on_progress(static_cast<double>(step_) / static_cast<double>(job_.steps));
        }
    }
}

std::int64_t ValuesAhead::piece_length(const Actor& actor, std::int64_t firings) const {
    if (actor.is_sequential || actor.fires_once()) {
        return 1;
    }
    if (actor.kind == ActorKind::update) {
        return 512;  // for which a block's devices stay in the cache
    }
    if (!actor.matrix) {
        const auto& accesses = actor.writes.empty() ? actor.reads : actor.writes;
        return ceil_div(32768, accesses.empty() ? 1 : program_.streams[accesses[0].stream].width);
    }
    // Equal pieces for all threads, each in whole sixes, which the product takes at once.
    const std::int64_t threads = state_.pool().size();
    const std::int64_t pieces = ceil_div(firings, 96 * threads) * threads;
    return ceil_div(firings, 6 * pieces) * 6;
}

bool ValuesAhead::may_share(const Actor& actor) {
    const bool is_backward = actor.kind == ActorKind::backward;
    if (state_.pool().size() == 1 || !values_.is_reentrant(actor) ||
        (is_backward && is_off_chip_ && actor.matrix)) {
        return false;
    }
    std::atomic<bool> are_reentrant = true;
    if (actor.matrix) {
        std::deque<AnalogTile>& tiles = state_.matrices[*actor.matrix].tiles;
        state_.pool().for_each(tiles.size(), [&](std::size_t block) {
            if (!(is_backward ? tiles[block].share_backward_reads()
                              : tiles[block].share_forward_reads())) {
                are_reentrant = false;
            }
        });
    }
    return are_reentrant;
}

void ValuesAhead::run_actor(const Actor& actor, Range samples, BlockLogs& logs) {
    const MappedMatrix* matrix = target_.tiles_of(actor);
    logs.resize(matrix == nullptr ? 0 : matrix->blocks.size());
    if (actor.kind == ActorKind::write_weights) {
        state_.pool().for_each(logs.size(), [&](std::size_t block) {
            state_.matrices[actor.matrix.value_or(0)].tiles[block].end_step(job_.first_step + step_,
                                                                            logs[block].updates);
        });
        return;
    }
    const Range all = actor.fires_once()
                          ? Range{step_, step_ + 1}
                          : Range{samples.begin * actor.firings, samples.end * actor.firings};
    for (std::size_t block = 0; block < logs.size() && actor.kind != ActorKind::update; ++block) {
        const AnalogTile& tile = state_.matrices[actor.matrix.value_or(0)].tiles[block];
        logs[block].reads.resize(static_cast<std::size_t>(all.size() * tile.reads_per_vector()));
    }
    values_.open(actor, samples.end);
    const std::int64_t length = piece_length(actor, all.size());
    const auto run = [&](std::int64_t begin, std::int64_t end) {
        for (end = std::min(end, all.end); begin < end; begin += length) {
            run_piece(actor, {begin, std::min(begin + length, end)}, begin - all.begin, logs);
        }
    };
    const std::int64_t share =
        actor.kind == ActorKind::backward
            ? actor.firings * samples_for_a_thread(samples.size(), state_.pool().size())
            : length;
    if (all.size() <= share || !may_share(actor)) {
        run(all.begin, all.end);
        return;
    }
    state_.pool().for_each(
        static_cast<std::size_t>(ceil_div(all.size(), share)), [&](std::size_t part) {
            const std::int64_t begin = all.begin + static_cast<std::int64_t>(part) * share;
            run(begin, begin + share);
        });
}

void ValuesAhead::run_piece(const Actor& actor, Range firings, std::int64_t before,
                            BlockLogs& logs) {
    thread_local Firings piece;
    piece.actor = &actor;
    piece.matrix = target_.tiles_of(actor);
    piece.firings = firings;
    piece.position = {static_cast<std::int64_t>(actor.node), job_.first_step + step_,
                      firings.begin - step_ * actor.firings_per_step(job_.batch), firings.size()};
    piece.learning_rate = job_.learning_rate;
    values_.gather(piece);
    use_tiles(piece, before, logs);
    values_.compute(piece);
}

void ValuesAhead::use_tiles(Firings& piece, std::int64_t before, BlockLogs& logs) {
    const ActorKind kind = piece.actor->kind;
    const auto use = [&](std::size_t block) {
        AnalogTile& tile = state_.matrices[piece.actor->matrix.value_or(0)].tiles[block];
        TileJob job;
        values_.point(piece, block, job);
        if (is_off_chip_) {
            use_aware_block(state_.matrices[piece.actor->matrix.value_or(0)].aware[block], piece,
                            job);
            return;
        }
        if (kind == ActorKind::update) {
            tile.update(piece.position, job.inputs, job.gradients, piece.learning_rate,
                        logs[block].updates);
            return;
        }
        thread_local std::vector<ReadActivity> reads;
        reads.clear();
        tile.read(kind == ActorKind::forward ? ReadDirection::forward : ReadDirection::backward,
                  piece.position, job.inputs, job.outputs, reads);
        std::copy(reads.begin(), reads.end(),
                  logs[block].reads.begin() +
                      before * static_cast<std::int64_t>(reads.size()) / piece.firings.size());
    };
    state_.pool().for_each(logs.size(), use);
}

void ValuesAhead::record(const Actor& actor, const BlockLogs& logs) {
    for (std::size_t block = 0; block < logs.size(); ++block) {
        Recorder& recorder = state_.matrices[actor.matrix.value_or(0)].recorders[block];
        recorder.add(
            actor.kind == ActorKind::forward ? ReadDirection::forward : ReadDirection::backward,
            logs[block].reads);
        recorder.add(logs[block].updates);
    }
}

}  // namespace crosstile
