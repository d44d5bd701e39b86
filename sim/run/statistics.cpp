#include <algorithm>

#include "sim/run/summary.h"

namespace crosstile {
namespace {

/// A pass is a run of layers whose vectors go from one to the next without a buffer.
void add_passes(const Target& target, const Program& program, RunReport& report) {
    std::vector<std::optional<std::size_t>> pass_of(report.layers.size());
    for (const Actor& actor : program.actors) {
        if (actor.kind != ActorKind::forward) {
            continue;
        }
        const LayerId layer = target.graph.nodes[actor.node].layer;
        const auto fused =
            std::find_if(actor.reads.begin(), actor.reads.end(), [&](const Access& access) {
                return program.streams[access.stream].place.kind == Place::Kind::registers;
            });
        report.passes_after_fusing += fused == actor.reads.end() ? 1 : 0;
        if (!actor.matrix || target.tiles_of(actor) == nullptr) {
            ++report.digital_operators[std::string(target.graph.nodes[actor.node].op->name())];
        }
        if (pass_of[layer]) {
            continue;
        }
        if (fused == actor.reads.end()) {
            pass_of[layer] = report.passes.size();
            report.passes.emplace_back();
        } else {
            pass_of[layer] = pass_of
                [target.graph
                     .nodes[program.actors[program.streams[fused->stream].writer.value_or(0)].node]
                     .layer];
        }
        report.passes[pass_of[layer].value_or(0)].push_back(layer);
    }
    for (LayerId id = 0; id < report.layers.size(); ++id) {
        LayerId heir = id;
        for (std::size_t hops = 0; hops < 16; ++hops) {
            heir = target.graph.layers[heir].folded_into.value_or(heir);
        }
        report.layers[id].folded_into = heir == id ? "" : report.layers[heir].name;
    }
}

}  // namespace

void add_compiler_statistics(const Target& target, const Program& program, RunReport& report) {
    add_passes(target, program, report);
    report.passes_before_fusing =
        std::max(target.graph.nodes_before_passes, report.passes_after_fusing);
    report.compiler_log = target.graph.compiler_log;
    report.folded_nodes = target.graph.folded_nodes;
    for (const Parameter& parameter : target.graph.parameters) {
        report.parameters += parameter.is_derived ? 0 : element_count(parameter.shape);
    }
    double encoded = 0;
    double original = 0;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        if (const auto bytes = target.graph.parameters[matrix.parameter].encoded_bytes) {
            encoded += static_cast<double>(*bytes);
            original +=
                static_cast<double>(ceil_div(matrix.shape.weights() * target.spec.weight_bits, 8));
        }
    }
    report.weights_compression_ratio = original > 0 ? encoded / original : 0.0;
}

}  // namespace crosstile
