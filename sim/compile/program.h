#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/analog/optimizer_traits.h"
#include "sim/compile/action.h"
#include "sim/compile/mapping.h"

// One step's work: actors that are joined by streams of vectors. It is plain data: the driver
// times it, and the executor of sim/values evaluates it.

namespace crosstile {

using StreamId = std::size_t;
using ActorId = std::size_t;

/// A tensor on its way from one actor to others, in a ring of `capacity` vectors.
struct Stream {
    struct Reader {
        ActorId actor;
        std::size_t access;
    };

    std::string name;
    std::int64_t width = 1;
    std::int64_t vectors = 1;       ///< Of one sample.
    std::int64_t bits = 16;         ///< Of a word.
    std::optional<ActorId> writer;  ///< None for what the host supplies.
    std::vector<Reader> readers;
    bool is_external = false;  ///< The host's, in DRAM, and never short of room.
    bool is_fused = false;
    bool holds_step = false;   ///< It is read after a barrier, or in a later phase.
    std::int64_t minimum = 1;  ///< The capacity with which the run is proved to finish.
    std::int64_t capacity = 1;
    Place place;
    std::uint64_t address = 0;
    std::optional<BufferPin> pin;
    bool is_in_each_lane =
        false;           ///< It is fused, and its vectors stay on the cores that made them.
    Range levels{0, 1};  ///< In which it takes room, in a run whose stages reuse buffers.

    [[nodiscard]] std::int64_t bytes_of(std::int64_t count) const {
        return ceil_div(count * width * bits, 8);
    }
    [[nodiscard]] Region ring() const { return {place, address, bytes_of(capacity)}; }
};

struct Access {
    StreamId stream;
    ReachTable reach;
    std::optional<Region> line_buffer;  ///< Words that are used again wait in the actor's cluster.
    std::int64_t slices = 1;            ///< Into which it falls along the actor's units.
    Gate gate{};                        ///< If it is an expert's result.
};

/// A step may start only when another actor has finished that step, or the one before.
struct Barrier {
    ActorId actor;
    std::int64_t steps_back = 0;
};

/// Words of a parameter that an actor moves, for each firing or once for each window of them.
struct ParameterTraffic {
    ParameterId parameter = 0;
    std::int64_t read = 0;
    std::int64_t written = 0;
    bool per_firing = false;
};

/// The streams behind the pointers of a kernel's Sample.
struct Bindings {
    using Slot = std::optional<StreamId>;

    std::vector<Slot> inputs;
    Slot output;
    Slot saved;
    Slot output_gradient;
    std::vector<Slot> input_gradients;
    Slot saved_gradient;
};

enum class ActorKind {
    forward,
    forward_statistics,
    backward,
    backward_statistics,
    sum_gradients,
    update,
    // The rest fire once a step.
    step_parameters,
    write_weights,  ///< Mixed precision's transfer.
    program_tiles
};

/// A cached attention on the machine.
struct CacheWork {
    /// A core or a tile, with its share of the cache.
    struct Site {
        std::int64_t cluster = 0;
        std::int64_t tile = 0;
        Region region;
    };

    CacheShape shape;
    std::int64_t groups = 1;   ///< Of key heads.
    std::int64_t stripes = 1;  ///< Of positions.
    std::int64_t pieces = 1;   ///< In which a site takes its stripe.
    std::int64_t run = 1;
    std::vector<Site> sites;  ///< By stripe, then by group.
    /// On tiles: the loads of a piece of keys, then of values. The side of the positions is 0.
    std::vector<BlockShape> loads;
    const Precision* precision = nullptr;

    [[nodiscard]] Range key_heads_of(std::size_t site) const {
        const std::int64_t group = static_cast<std::int64_t>(site) % groups;
        return {shape.key_heads * group / groups, shape.key_heads * (group + 1) / groups};
    }
    [[nodiscard]] Stripe stripe_of(std::size_t site) const {
        return {static_cast<std::int32_t>(static_cast<std::int64_t>(site) / groups),
                static_cast<std::int32_t>(stripes), static_cast<std::int32_t>(run)};
    }
    [[nodiscard]] Stripe piece_of(std::size_t site, std::int64_t piece) const {
        Stripe stripe = stripe_of(site);
        stripe.number += static_cast<std::int32_t>(piece * stripes);
        stripe.of *= static_cast<std::int32_t>(pieces);
        return stripe;
    }
};

struct Actor {
    ActorKind kind = ActorKind::forward;
    NodeId node = 0;
    std::int64_t firings = 1;  ///< For each sample, unless it fires once a step.
    OpCounts ops;              ///< Of one firing, on the home core.
    std::optional<std::size_t> matrix;
    bool is_sequential = false;
    /// With a matrix, its vectors come first: one read, or two for an update. A sequential actor
    /// makes its own vectors.
    std::vector<Access> reads;
    std::vector<Access> writes;
    std::vector<ParameterTraffic> parameters;
    std::vector<Barrier> barriers;
    Bindings bindings;
    std::int64_t window = 1;  ///< Firings in flight, for each replica.
    std::int64_t level = 0;   ///< Barriers on the longest path to it.
    std::vector<Region>
        window_room;  ///< What those firings take in local buffers; it has no addresses.
    Phase loads_for = Phase::forward;  ///< Of an actor that programs tiles.

    /// Without tiles: `parts` cores for each lane, which share a firing's `units`.
    std::vector<std::int64_t> cores;
    std::int64_t parts = 1;
    std::int64_t units = 1;
    std::int64_t lanes = 1;  ///< Replicas, or groups of cores, that take different firings.
    /// Above 0 if lanes take a sample's firings in runs of so many, to read what they share once.
    std::int64_t run_length = 0;
    /// If hidden keys are skipped, its words count those that are seen, and `ops` are for each.
    std::optional<ReachTable> seen_keys;

    /// Above 0 if it passes over each turn's firings once for each of so many folds, with a
    /// changeover before each and after the last. A turn is a step, or one sequential firing.
    std::int64_t folds = 0;
    Region partial_sums;  ///< That one fold leaves for a later one.

    Gate gate{};
    std::optional<CacheWork> cache;  ///< Then `ops` are for one position seen.

    std::vector<Plan> plans;  ///< By lane, or by fold.
    std::vector<Plan> changeovers;

    [[nodiscard]] const Access& access(AccessId id) const {
        return (id.is_write ? writes : reads)[id.index];
    }
    [[nodiscard]] bool fires_once() const { return kind >= ActorKind::step_parameters; }
    [[nodiscard]] std::int64_t firings_per_step(std::int64_t batch) const {
        return fires_once() ? 1 : firings * batch;
    }
    [[nodiscard]] std::int64_t firings_per_turn(std::int64_t batch) const {
        return is_sequential ? 1 : firings_per_step(batch);
    }
    [[nodiscard]] const ReachTable* reach_of(const Amount& amount) const {
        if (amount.access) {
            return &access(*amount.access).reach;
        }
        return amount.of == Amount::Of::keys && seen_keys ? &*seen_keys : nullptr;
    }
    [[nodiscard]] const Gate& gate_of(const Amount& amount) const {
        return amount.access && gate.is_open() ? access(*amount.access).gate : gate;
    }
    [[nodiscard]] Phase phase() const;
};

struct MemoryShare {
    std::int64_t local_buffers = 0;
    std::int64_t global_buffers = 0;
    std::int64_t dram = 0;
};

struct Program {
    Task task = Task::inference;
    std::int64_t batch = 1;        ///< The most samples in a step.
    std::int64_t sequences = 1;    ///< Of a language model.
    std::int64_t query_block = 1;  ///< Tokens that its attention takes together.
    std::vector<Stream> streams;
    std::vector<Actor> actors;  ///< Each after those that it reads or waits for within a step.
    std::vector<std::optional<StreamId>> stream_of;  ///< By tensor.
    std::vector<Region> parameters;                  ///< Of those that cores read.
    std::vector<Region> stored_weights;  ///< By matrix, where a staged run programs tiles from.
    /// By parameter: a matrix that cores take from DRAM, a fold at a time.
    std::vector<bool> is_streamed;
    std::map<std::int64_t, Region> fold_room;  ///< By cluster, for such a fold.
    bool reuses_room = false;  ///< Its levels take turns in the buffers, as on tiles or cores.
    MemoryShare reserved_bytes;

    /// Those in which what the actor keeps for itself takes room.
    [[nodiscard]] Range levels_of(const Actor& actor) const {
        return reuses_room ? Range{actor.level, actor.level + 1} : Range{0, 1};
    }
};

/// What a program is made for.
struct Target {
    const Graph& graph;
    const Mapping& mapping;
    const Config& config;
    const MachineCosts& costs;
    const MachineSpec& spec = costs.spec();

    [[nodiscard]] const Layer& layer_of(const Actor& actor) const {
        return graph.layers[graph.nodes[actor.node].layer];
    }
    [[nodiscard]] const AnalogParameters& parameters_of(const MappedMatrix& matrix) const {
        return matrix.precision ? matrix.precision->parameters : costs.design().parameters;
    }
    [[nodiscard]] const OptimizerTraits& traits_for(const MappedMatrix& matrix) const {
        return traits_of(parameters_of(matrix).optimizer);
    }
    [[nodiscard]] const Meters& meters_of(LayerId layer) const {
        return costs.design_of(mapping.layout.grade_by_layer[layer]).meters;
    }
    /// Whether cores step its weights in memory, and its digital tiles hold only a copy.
    [[nodiscard]] bool trains_in_memory(const MappedMatrix& matrix, Task task) const {
        return task == Task::training && matrix.is_on_tiles() &&
               has_digital_tiles(parameters_of(matrix)) &&
               graph.parameters[matrix.parameter].trainable;
    }
    /// Only a prefill's tensors are so large that stages must take turns in the DRAM too.
    [[nodiscard]] bool reuses_dram() const { return graph.tokens.has_value(); }
    [[nodiscard]] bool keeps_data_local() const {
        return config.mapping.placement == PlacementRule::local;
    }
    /// A matrix in memory: as encoded, if the workload holds its values.
    [[nodiscard]] std::int64_t stored_bytes(const MappedMatrix& matrix) const {
        if (const std::int64_t bits = parameters_of(matrix).operands.weight_bits; bits > 0) {
            return ceil_div(matrix.shape.weights() * bits, 8);
        }
        return graph.parameters[matrix.parameter].encoded_bytes.value_or(
            ceil_div(matrix.shape.weights() * spec.weight_bits, 8));
    }
    [[nodiscard]] std::int64_t bits_of(ParameterId id) const {
        return graph.parameters[id].bits > 0 ? graph.parameters[id].bits : spec.word_bits;
    }
    [[nodiscard]] std::int64_t cache_bits() const {
        return config.language.cache_bits.value_or(spec.word_bits);
    }
    /// Null if the actor uses no tiles.
    [[nodiscard]] const MappedMatrix* tiles_of(const Actor& actor) const {
        return actor.matrix && mapping.matrices[*actor.matrix].is_on_tiles()
                   ? &mapping.matrices[*actor.matrix]
                   : nullptr;
    }
};

/// What the programs of one graph, task and batch have in common, for those who make many.
struct ProgramCache {
    /// By node, kind of actor, whether it writes, and the access's number.
    std::map<std::tuple<NodeId, ActorKind, bool, std::size_t>, ReachTable> reaches;
    /// By the levels of the actors that stream: each stream's least capacity.
    std::map<std::vector<std::int64_t>, std::vector<std::int64_t>> minimums;
};

/// The actors and streams, each with its room and its plans. Throws InputError if the buffers
/// cannot hold them.
Program make_program(const Target& target, Task task, std::int64_t batch,
                     ProgramCache* cache = nullptr);

/// A language model's one step over the prompts of so many sequences. make_program gives its
/// decoding.
Program make_prefill_program(const Target& target, std::int64_t sequences);

/// A quarter of a local buffer holds a core's share of a fold.
inline std::int64_t fold_room_bytes(const MachineSpec& spec) { return spec.local_buffer.bytes / 4; }

/// The actors and streams alone, for values that are computed off the chip.
Program make_unplaced_program(const Target& target, Task task, std::int64_t batch);

/// What make_program does once it has the actors, in order. plan_actors comes last.
void find_minimum_capacities(Program& program, ProgramCache* cache);
void allocate_buffers(const Target& target, Program& program);
void assign_addresses(const Target& target, Program& program);

}  // namespace crosstile
