#include "sim/cosim/peripheral/lone_tile.h"

#include "sim/compile/plan.h"
#include "sim/network/ops/matrix_product.h"

namespace crosstile {
namespace {

Graph one_matrix(const BlockShape& shape) {
    Graph graph{.name = "tile"};
    GraphBuilder builder(graph);
    const TensorId input = builder.add_input("input", {{shape.rows}});
    builder.begin_layer("tile", "linear", {});
    const ParameterId matrix = builder.add_parameter({"weights", {shape.columns, shape.rows}});
    graph.outputs.push_back(add_linear(builder, input, {matrix}));
    return graph;
}

}  // namespace

LoneTile::LoneTile(const WeightMatrix& weights, const Config& config, Task task, std::uint64_t seed,
                   Machine& machine)
    : graph_(one_matrix(weights.shape())),
      runner_(graph_, config, {.task = task, .mode = Mode::functional},
              {.platform = {.hosted = &machine}}),
      devices_(weights.shape(), target().costs.design().parameters, RandomKey(seed)),
      forward_(add_pass(ActorKind::forward)),
      backward_(add_pass(ActorKind::backward)),
      update_(add_pass(ActorKind::update)) {
    devices_.set_weights(weights);
    runner_.sources()[0] = {&devices_};
}

// The streams have no writer and lie in registers, so the vectors are there when a job starts.
Runner::Pass& LoneTile::add_pass(ActorKind kind) {
    const Config& config = target().config;
    const MatrixShape& shape = target().mapping.matrices[0].shape;
    Program program{.task = runner_.options().task};
    program.stored_weights.resize(1);
    Actor actor{.kind = kind, .matrix = 0, .window = config.mapping.vectors_in_flight};
    const auto read = [&](const char* name, std::int64_t width) {
        actor.reads.push_back(
            {program.streams.size(), ReachTable(Reach::same(), 1, 1, width, false)});
        program.streams.push_back(
            {.name = name, .width = width, .readers = {{0, actor.reads.size() - 1}}});
    };
    if (kind != ActorKind::backward) {
        read("input", shape.rows);
    }
    if (kind != ActorKind::forward) {
        read("gradient", shape.columns);
    }
    program.actors.push_back(std::move(actor));
    if (kind == ActorKind::update &&
        traits_of(target().costs.design().parameters.optimizer).accumulates_digitally) {
        program.actors.push_back(
            {.kind = ActorKind::write_weights, .matrix = 0, .barriers = {{0}}, .level = 1});
    }
    for (Actor& each : program.actors) {
        each.cores = {target().mapping.home(each.node)};
    }
    plan_actors(target(), program);
    return runner_.add_pass(std::move(program));
}

void LoneTile::point(Firings& firings, std::size_t /*block*/, TileJob& job) const {
    const auto from_first = [&](auto vectors) {
        vectors.data = vectors.data == nullptr ? nullptr : vectors[firings.position.first];
        return vectors;
    };
    job.inputs = from_first(vectors_.inputs);
    job.gradients = from_first(vectors_.gradients);
    job.outputs = from_first(vectors_.outputs);
}

Account LoneTile::run(Runner::Pass& pass, Job job) {
    Account account;
    job.values = this;
    runner_.run(pass, std::move(job), account);
    return account;
}

Account LoneTile::program() {
    Account account;
    runner_.simulation().use_every_tile(TileOperation::program, account);
    return account;
}

Account LoneTile::age(double seconds) {
    std::vector reads(1, std::vector<UpdateActivity>(1));
    devices_.age(seconds, reads[0][0].transfer_reads);
    Account account;
    runner_.simulation().use_every_tile(TileOperation::compensate, account, &reads);
    return account;
}

Account LoneTile::read(ReadDirection direction, std::int64_t count, Vectors<const float> inputs,
                       Vectors<float> outputs) {
    vectors_ = {.inputs = inputs, .outputs = outputs};
    return run(direction == ReadDirection::forward ? forward_ : backward_,
               {.first_step = reads_++, .batch = count});
}

Account LoneTile::update(std::int64_t count, Vectors<const float> inputs,
                         Vectors<const float> gradients, double learning_rate) {
    vectors_ = {.inputs = inputs, .gradients = gradients};
    return run(update_, {.first_step = updates_++, .batch = count, .learning_rate = learning_rate});
}

}  // namespace crosstile
