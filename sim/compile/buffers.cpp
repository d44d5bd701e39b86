#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/compile/windows.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Gives every stream, line buffer and digital parameter its place. A frugal allocation takes no
/// more than it must, and is the last try before a refusal.
class Allocator {
public:
    Allocator(const Target& target, Program& program, bool is_frugal)
        : target_(target), spec_(target.spec), program_(program), is_frugal_(is_frugal) {
        for (const auto& [cluster, bytes] : choose_windows(target, program, is_frugal)) {
            used({Place::Kind::local_buffer, cluster}) = bytes;
        }
    }

    void allocate() {
        find_slack();
        place_streams(false);
        place_parameters();
        reserve_line_buffers();
        grow_streams();
        place_streams(true);
        reserve_tile_weights();
        program_.reserved_bytes = {};
        for (const auto& [place, bytes] : used_) {
            MemoryShare& share = program_.reserved_bytes;
            (place.kind == Place::Kind::dram
                 ? share.dram
                 : (place.kind == Place::Kind::global_buffer ? share.global_buffers
                                                             : share.local_buffers)) += bytes;
        }
    }

private:
    std::int64_t& used(const Place& place) { return used_[place]; }
    std::int64_t room(const Place& place) {
        const MemorySpec& memory =
            place.kind == Place::Kind::dram
                ? spec_.dram
                : (place.is_in_cluster() ? spec_.local_buffer : spec_.global_buffer);
        return memory.bytes - used(place);
    }
    bool take(const Place& place, std::int64_t bytes) {
        const bool fits = bytes <= room(place);
        used(place) += fits ? bytes : 0;
        return fits;
    }
    [[nodiscard]] std::int64_t home_of(ActorId actor) const {
        return target_.mapping.home[program_.actors[actor].node];
    }

    std::optional<Place> take_on_chip(std::int64_t cluster, std::int64_t bytes) {
        for (const Place place :
             {Place{Place::Kind::local_buffer, cluster},
              Place{Place::Kind::global_buffer, target_.mapping.plan.chip_of_cluster(cluster)}}) {
            if (take(place, bytes)) {
                return place;
            }
        }
        return std::nullopt;
    }

    Place take_dram(std::int64_t cluster, std::int64_t bytes, const std::string& what) {
        const Place dram{Place::Kind::dram, target_.mapping.plan.chip_of_cluster(cluster)};
        if (!take(dram, bytes)) {
            throw InputError(target_.config.origin_of("dram.size"),
                             fmt::format("dram.size: {} needs {} bytes, but only {} of {} are "
                                         "left; raise it, or lower the batch",
                                         in_quotes(what), bytes, room(dram), spec_.dram.bytes));
        }
        return dram;
    }

    /// How far each writer should be able to run ahead: what the actors after it have in flight,
    /// which on a skip connection is all of the longer branch.
    void find_slack() {
        const auto in_flight = [&](const Actor& actor) {
            const MappedMatrix* matrix = target_.tiles_of(actor);
            return static_cast<double>(actor.window * (matrix == nullptr ? 1 : matrix->replicas)) /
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

    /// Streams in flight come before those that are kept for a step, and small before large.
    void place_streams(bool kept_ones) {
        std::vector<StreamId> order;
        for (StreamId id = 0; id < program_.streams.size(); ++id) {
            if (program_.streams[id].holds_step == kept_ones) {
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

    void place(Stream& stream, std::int64_t slack) {
        const std::int64_t cluster =
            stream.writer || !stream.readers.empty()
                ? home_of(stream.writer ? *stream.writer : stream.readers[0].actor)
                : 0;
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
                        : take_on_chip(cluster, stream.bytes_of(stream.minimum + extra))) {
                stream.place = *place;
                stream.capacity = stream.minimum + extra;
                return;
            }
        }
        if (!stream.is_external && !target_.config.mapping.spill) {
            refuse_spill(stream, cluster);
        }
        stream.capacity = is_frugal_ ? stream.minimum : stream.capacity;
        stream.place = take_dram(cluster, stream.bytes_of(stream.capacity), stream.name);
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
                room({Place::Kind::local_buffer, cluster}),
                room({Place::Kind::global_buffer, target_.mapping.plan.chip_of_cluster(cluster)})));
    }

    /// A parameter may take a quarter of what is left, so that a large table does not drive the
    /// activations out. The rest stay in DRAM, where they come from.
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
                const std::int64_t copies =
                    program_.task == Task::training && parameter.trainable ? 2 : 1;
                const std::int64_t bytes = ceil_div(
                    copies * element_count(parameter.shape) * target_.bits_of(traffic.parameter),
                    8);
                const auto place = is_frugal_ ? std::nullopt : take_on_chip(home_of(id), 4 * bytes);
                if (place) {
                    used(*place) -= 3 * bytes;
                }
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
                        (stream.holds_step || stream.place != local) && take(local, lines.bytes);
                    access.line_buffer = has_lines ? std::optional(lines) : std::nullopt;
                }
            }
        }
    }

    /// Shares out what is left, in proportion to the slack that each stream still wants.
    void grow_streams() {
        std::map<Place, std::vector<StreamId>> by_place;
        for (StreamId id = 0; id < program_.streams.size() && !is_frugal_; ++id) {
            const Stream& stream = program_.streams[id];
            if (!stream.holds_step && stream.capacity < stream.minimum + slack_[id]) {
                by_place[stream.place].push_back(id);
            }
        }
        for (const auto& [place, ids] : by_place) {
            const auto missing = [&](StreamId id) {
                return program_.streams[id].minimum + slack_[id] - program_.streams[id].capacity;
            };
            double wanted = 0;
            for (const StreamId id : ids) {
                wanted += static_cast<double>(program_.streams[id].bytes_of(missing(id)));
            }
            const double share = std::min(static_cast<double>(room(place)) / wanted, 1.0);
            for (const StreamId id : ids) {
                const auto extra =
                    static_cast<std::int64_t>(share * static_cast<double>(missing(id)));
                program_.streams[id].capacity +=
                    take(place, program_.streams[id].bytes_of(extra)) ? extra : 0;
            }
        }
    }

    void reserve_tile_weights() {
        program_.stored_weights.assign(target_.mapping.matrices.size(), {});
        for (ActorId id = 0; id < program_.actors.size(); ++id) {
            const Actor& actor = program_.actors[id];
            if (actor.kind == ActorKind::program_tiles) {
                const MappedMatrix& matrix = *target_.tiles_of(actor);
                const std::int64_t bytes = target_.stored_bytes(matrix);
                program_.stored_weights[actor.matrix.value_or(0)] = {
                    .place = take_dram(home_of(id), bytes,
                                       target_.graph.parameters[matrix.parameter].name),
                    .bytes = bytes};
            }
        }
    }

    const Target& target_;
    const MachineSpec& spec_;
    Program& program_;
    bool is_frugal_;
    std::vector<std::int64_t> slack_;
    std::map<Place, std::int64_t> used_;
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
                access.reach.hold_for(actor.window);
                if (access.line_buffer &&
                    access.line_buffer->place == program.streams[access.stream].place) {
                    access.line_buffer.reset();
                }
            }
        }
    }
}

}  // namespace crosstile
