#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/compile/memory_room.h"
#include "sim/compile/shards.h"
#include "sim/compile/token_program.h"
#include "sim/compile/windows.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Notes the levels in which each stream lives, and returns how many there are.
std::int64_t note_lifetimes(Program& program) {
    std::int64_t levels = 1;
    for (const Actor& actor : program.actors) {
        levels = std::max(levels, program.levels_of(actor).end);
    }
    for (Stream& stream : program.streams) {
        stream.levels =
            stream.writer ? program.levels_of(program.actors[*stream.writer]) : Range{0, 1};
        for (const Stream::Reader& reader : stream.readers) {
            stream.levels.end =
                std::max(stream.levels.end, program.levels_of(program.actors[reader.actor]).end);
        }
    }
    return levels;
}

/// Gives every stream, line buffer and digital parameter its place. A frugal allocation takes no
/// more than it must, and is the last try before a refusal.
class Allocator {
public:
    Allocator(const Target& target, Program& program, bool is_frugal)
        : target_(target),
          spec_(target.spec),
          program_(program),
          is_frugal_(is_frugal),
          room_(target, note_lifetimes(program)) {}

    void allocate() {
        choose_windows(target_, program_, is_frugal_);
        reserve_windows();
        place_caches(target_, program_, room_);
        find_slack();
        place_pinned_streams();
        place_streams(false);
        place_parameters();
        reserve_line_buffers();
        place_partial_sums();
        grow_streams();
        place_streams(true);
        reserve_tile_weights();
        program_.reserved_bytes = room_.peaks();
    }

private:
    [[nodiscard]] std::int64_t home_of(ActorId actor) const {
        return program_.actors[actor].cores[0];
    }
    [[nodiscard]] Place global_buffer_of(std::int64_t cluster) const {
        return {Place::Kind::global_buffer, target_.mapping.plan.chip_of_cluster(cluster)};
    }

    std::optional<Place> take_on_chip(std::int64_t cluster, std::int64_t bytes, Range levels) {
        for (const Place& place : room_.places_near(cluster)) {
            if (room_.take(place, bytes, levels)) {
                return place;
            }
        }
        return std::nullopt;
    }

    Place take_dram(std::int64_t cluster, std::int64_t bytes, const std::string& what,
                    std::optional<Range> levels = std::nullopt) {
        const Place dram{Place::Kind::dram, target_.mapping.plan.chip_of_cluster(cluster)};
        if (!room_.take(dram, bytes, levels.value_or(room_.all_levels()))) {
            throw InputError(target_.config.origin_of("dram.size"),
                             fmt::format("dram.size: {} needs {} bytes, but only {} of {} are "
                                         "left; raise it, or lower the batch",
                                         in_quotes(what), bytes,
                                         room_.left(dram, room_.all_levels()), spec_.dram.bytes));
        }
        return dram;
    }

    void reserve_windows() {
        for (const Actor& actor : program_.actors) {
            for (const Region& region : actor.window_room) {
                room_.add(region.place, region.bytes, program_.levels_of(actor));
            }
        }
        program_.fold_room.clear();
        for (const Actor& actor : program_.actors) {
            for (std::size_t core = 0;
                 actor.folds > 0 && target_.tiles_of(actor) == nullptr && core < actor.cores.size();
                 ++core) {
                const Region region{.place = {Place::Kind::local_buffer, actor.cores[core]},
                                    .bytes = fold_room_bytes(spec_)};
                if (program_.fold_room.emplace(actor.cores[core], region).second &&
                    !room_.take(region.place, region.bytes, room_.all_levels())) {
                    throw InputError(
                        target_.config.origin_of("buffer.local_size"),
                        fmt::format("buffer.local_size: cluster {} has no room for the weights of "
                                    "layer {}; raise it, or switch mapping.spread off",
                                    actor.cores[core], in_quotes(target_.layer_of(actor).name)));
                }
            }
        }
    }

    /// How far each writer should be able to run ahead: what the actors after it have in flight,
    /// which on a skip connection is all of the longer branch.
    void find_slack() {
        const auto in_flight = [&](const Actor& actor) {
            return static_cast<double>(actor.window * actor.lanes) /
                   static_cast<double>(actor.firings);
        };
        std::vector<double> lead(program_.actors.size(), 0.0);  // in samples
        slack_.assign(program_.streams.size(), 0);
        for (ActorId id = program_.actors.size(); id-- > 0;) {
            const Actor& actor = program_.actors[id];
            const auto for_readers = [&](const auto& visit) {
                for (const Access& access : actor.writes) {
                    for (const Stream::Reader& reader : program_.streams[access.stream].readers) {
                        if (!program_.streams[access.stream].holds_step) {
                            visit(access.stream, reader.actor);
                        }
                    }
                }
            };
            for_readers([&](StreamId /*stream*/, ActorId reader) {
                lead[id] = std::max(lead[id], lead[reader]);
            });
            lead[id] += in_flight(actor);
            for_readers([&](StreamId stream_id, ActorId reader) {
                const Stream& stream = program_.streams[stream_id];
                const double samples = lead[id] - lead[reader] + in_flight(program_.actors[reader]);
                const std::int64_t most =
                    program_.task == Task::training
                        ? program_.batch * stream.vectors - stream.minimum
                        : std::max(stream.vectors, 16 * target_.config.mapping.vectors_in_flight);
                const auto wanted = static_cast<std::int64_t>(std::ceil(std::min(
                    samples * static_cast<double>(stream.vectors), static_cast<double>(most))));
                slack_[stream_id] = std::max(slack_[stream_id], wanted);
            });
        }
    }

    static bool is_pinned(const Stream& stream) { return stream.pin && !stream.is_external; }

    void place_pinned_streams() {
        for (Stream& stream : program_.streams) {
            if (!stream.pin || stream.is_external) {
                continue;
            }
            stream.place = stream.pin->place;
            stream.capacity = stream.minimum;
            if (!room_.take(stream.place, stream.ring().bytes, stream.levels)) {
                throw InputError(
                    stream.pin->origin,
                    fmt::format(
                        "the mapping overfills a buffer: {} needs {} bytes, but {} are left",
                        in_quotes(stream.name), stream.ring().bytes,
                        room_.left(stream.place, stream.levels)));
            }
        }
    }

    /// Streams in flight come before those that are kept for a step, and small before large.
    void place_streams(bool kept_ones) {
        std::vector<StreamId> order;
        for (StreamId id = 0; id < program_.streams.size(); ++id) {
            if (program_.streams[id].holds_step == kept_ones && !is_pinned(program_.streams[id])) {
                order.push_back(id);
            }
        }
        const auto size = [&](StreamId id) {
            return program_.streams[id].bytes_of(program_.streams[id].minimum);
        };
        std::stable_sort(order.begin(), order.end(),
                         [&](StreamId a, StreamId b) { return size(a) < size(b); });
        for (const StreamId id : order) {
            place(program_.streams[id], slack_[id]);
        }
    }

    /// With its writer; or with a reader that uses its words again, which then needs no line
    /// buffer.
    [[nodiscard]] std::int64_t cluster_for(const Stream& stream) const {
        for (const Stream::Reader& reader : stream.readers) {
            const ReachTable& reach = program_.actors[reader.actor].reads[reader.access].reach;
            if (!stream.writer || (target_.keeps_data_local() && !stream.is_fused &&
                                   reach.overlaps() && !reach.is_held())) {
                return home_of(reader.actor);
            }
        }
        return stream.writer ? home_of(*stream.writer) : 0;
    }

    void place(Stream& stream, std::int64_t slack) {
        const std::int64_t cluster = cluster_for(stream);
        stream.capacity = stream.minimum + slack;
        if (stream.is_fused && !stream.is_external && !stream.holds_step) {
            stream.place = {Place::Kind::registers, cluster};
            return;
        }
        constexpr std::int64_t least_useful_slack = 16;
        for (const std::int64_t extra :
             {is_frugal_ ? 0 : std::min(slack, least_useful_slack), std::int64_t{0}}) {
            if (const auto place =
                    stream.is_external
                        ? std::nullopt
                        : take_on_chip(cluster, stream.bytes_of(stream.minimum + extra),
                                       stream.levels)) {
                stream.place = *place;
                stream.capacity = stream.minimum + extra;
                return;
            }
        }
        if (!stream.is_external && !target_.config.mapping.spill) {
            refuse_spill(stream, cluster);
        }
        stream.capacity = is_frugal_ ? stream.minimum : stream.capacity;
        stream.place =
            take_dram(cluster, stream.bytes_of(stream.capacity), stream.name, stream.levels);
    }

    [[noreturn]] void refuse_spill(const Stream& stream, std::int64_t cluster) {
        std::vector<std::string> readers;
        readers.reserve(stream.readers.size());
        for (const Stream::Reader& reader : stream.readers) {
            readers.push_back(in_quotes(target_.layer_of(program_.actors[reader.actor]).name));
        }
        throw InputError(
            target_.config.origin_of("buffer.spill"),
            fmt::format(
                "buffer.spill is off, and {}, read by {}, needs {} bytes to make progress, but the "
                "local buffer of cluster {} has {} left and the global buffer {}; raise "
                "buffer.local_size or buffer.global_size",
                in_quotes(stream.name), joined(readers), stream.bytes_of(stream.minimum), cluster,
                room_.left({Place::Kind::local_buffer, cluster}, stream.levels),
                room_.left(global_buffer_of(cluster), stream.levels)));
    }

    /// A parameter may take a quarter of what is left, so that a large table does not drive the
    /// activations out. A matrix that is not streamed may take what it needs.
    std::optional<Place> take_for_parameter(const Actor& actor, ParameterId id,
                                            std::int64_t bytes) {
        if (is_frugal_ || program_.is_streamed[id]) {
            return std::nullopt;
        }
        const Range always = room_.all_levels();
        if (const auto place = take_on_chip(actor.cores[0], 4 * bytes, always)) {
            room_.add(*place, -3 * bytes, always);
            return place;
        }
        const Place global = global_buffer_of(actor.cores[0]);
        return actor.matrix && target_.config.mapping.spreads && room_.take(global, bytes, always)
                   ? std::optional(global)
                   : std::nullopt;
    }

    /// Those without room stay in DRAM, where they come from.
    void place_parameters() {
        std::vector<bool> is_placed(target_.graph.parameters.size(), false);
        program_.parameters.assign(is_placed.size(), {});
        for (ActorId id = 0; id < program_.actors.size(); ++id) {
            for (const ParameterTraffic& traffic : program_.actors[id].parameters) {
                if (is_placed[traffic.parameter]) {
                    continue;
                }
                is_placed[traffic.parameter] = true;
                const Parameter& parameter = target_.graph.parameters[traffic.parameter];
                const std::int64_t copies = program_.task == Task::training && parameter.trainable
                                                ? 2 + target_.config.training.digital.moments()
                                                : 1;
                const std::int64_t bytes = ceil_div(
                    copies * element_count(parameter.shape) * target_.bits_of(traffic.parameter),
                    8);
                const auto place =
                    take_for_parameter(program_.actors[id], traffic.parameter, bytes);
                program_.parameters[traffic.parameter] = {
                    .place = place ? *place : take_dram(home_of(id), bytes, parameter.name),
                    .bytes = bytes};
            }
        }
    }

    // A stream that is kept for a step has no place yet, and is taken to be far away.
    void reserve_line_buffers() {
        for (ActorId id = 0; id < program_.actors.size(); ++id) {
            Actor& actor = program_.actors[id];
            const Place local{Place::Kind::local_buffer, home_of(id)};
            for (auto* accesses : {&actor.reads, &actor.writes}) {
                for (Access& access : *accesses) {
                    const Stream& stream = program_.streams[access.stream];
                    const std::int64_t vectors =
                        std::min(access.reach.widest_span() +
                                     ceil_div(actor.window * stream.vectors, actor.firings),
                                 access.reach.widest_span() + stream.vectors);
                    const Region lines{.place = local, .bytes = stream.bytes_of(vectors)};
                    const bool has_lines =
                        !is_frugal_ && access.reach.overlaps() && !access.reach.is_held() &&
                        actor.folds <= 1 && (stream.holds_step || stream.place != local) &&
                        room_.take(local, lines.bytes, program_.levels_of(actor));
                    access.line_buffer = has_lines ? std::optional(lines) : std::nullopt;
                }
            }
        }
    }

    void place_partial_sums() {
        for (ActorId id = 0; id < program_.actors.size(); ++id) {
            Actor& actor = program_.actors[id];
            const MappedMatrix* matrix = target_.tiles_of(actor);
            if (matrix == nullptr || actor.folds <= 1 || actor.kind == ActorKind::update) {
                continue;
            }
            std::int64_t words = 0;
            std::int64_t most = 0;
            for (const FoldSums& sums : sums_by_fold(*matrix, actor)) {
                most = std::max(most, words += sums.carried_out - sums.carried_in);
            }
            const std::int64_t bytes =
                bytes_of(most * actor.firings_per_turn(program_.batch), spec_);
            const auto place = take_on_chip(home_of(id), bytes, program_.levels_of(actor));
            if (!place && !target_.config.mapping.spill) {
                throw InputError(target_.config.origin_of("buffer.spill"),
                                 fmt::format("buffer.spill is off, and no buffer has the {} bytes "
                                             "for the partial sums of layer {}",
                                             bytes, in_quotes(target_.layer_of(actor).name)));
            }
            actor.partial_sums = {
                .place = place ? *place
                               : take_dram(home_of(id), bytes, target_.layer_of(actor).name,
                                           program_.levels_of(actor)),
                .bytes = bytes};
        }
    }

    /// Shares out what is left, in proportion to the slack that each stream still wants.
    void grow_streams() {
        std::map<std::pair<Place, std::int64_t>, std::vector<StreamId>> by_place;  // and level
        for (StreamId id = 0; id < program_.streams.size() && !is_frugal_; ++id) {
            const Stream& stream = program_.streams[id];
            if (!stream.holds_step && stream.capacity < stream.minimum + slack_[id]) {
                by_place[{stream.place, stream.levels.begin}].push_back(id);
            }
        }
        for (const auto& [where, ids] : by_place) {
            const Place place = where.first;
            const Range levels{where.second, where.second + 1};
            const auto missing = [&](StreamId id) {
                return program_.streams[id].minimum + slack_[id] - program_.streams[id].capacity;
            };
            double wanted = 0;
            for (const StreamId id : ids) {
                wanted += static_cast<double>(program_.streams[id].bytes_of(missing(id)));
            }
            const double share =
                std::min(static_cast<double>(room_.left(place, levels)) / wanted, 1.0);
            for (const StreamId id : ids) {
                const auto extra =
                    static_cast<std::int64_t>(share * static_cast<double>(missing(id)));
                program_.streams[id].capacity +=
                    room_.take(place, program_.streams[id].bytes_of(extra), levels) ? extra : 0;
            }
        }
    }

    /// Digital tiles load theirs from the global buffer, while it has room.
    void reserve_tile_weights() {
        program_.stored_weights.clear();
        for (const MappedMatrix& matrix : target_.mapping.matrices) {
            Region& region = program_.stored_weights.emplace_back();
            if (matrix.stays || target_.trains_in_memory(matrix, program_.task)) {
                continue;
            }
            const std::int64_t home = target_.mapping.home(matrix.users[0]);
            region = {.place = global_buffer_of(home), .bytes = target_.stored_bytes(matrix)};
            if (!has_digital_tiles(target_.parameters_of(matrix)) ||
                !room_.take(region.place, region.bytes, room_.all_levels())) {
                region.place =
                    take_dram(home, region.bytes, target_.graph.parameters[matrix.parameter].name);
            }
        }
    }

    const Target& target_;
    const MachineSpec& spec_;
    Program& program_;
    bool is_frugal_;
    std::vector<std::int64_t> slack_;
    MemoryRoom room_;
};

}  // namespace

void allocate_buffers(const Target& target, Program& program) {
    try {
        Allocator(target, program, false).allocate();
    } catch (const InputError&) {
        Allocator(target, program, true).allocate();
    }
    for (Actor& actor : program.actors) {
        for (auto* accesses : {&actor.reads, &actor.writes}) {
            for (Access& access : *accesses) {
                access.reach.hold_for(actor.run_length > 0 ? actor.run_length : actor.window);
                if (access.line_buffer &&
                    access.line_buffer->place == program.streams[access.stream].place) {
                    access.line_buffer.reset();
                }
            }
        }
    }
}

}  // namespace crosstile
