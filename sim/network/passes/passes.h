#pragma once

#include "sim/io/run_options.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

struct PassOptions {
    Task task = Task::inference;
    std::int64_t threshold_bits = 32;
    std::int64_t weight_bits = 8;
    std::int64_t adcs_per_tile = 0;
    std::int64_t tile_columns = 0;  ///< 0 if no pass may add tiles.
    bool keeps_cache = false;  ///< Nobody gives or takes the values of past and present tensors.
};

struct Pass {
    std::string_view name;
    std::string_view description;
    bool is_for_training;
    /// Returns the number of changes.
    std::int64_t (*run)(Graph& graph, const PassOptions& options);
};

/// In the order in which they run.
const std::vector<Pass>& all_passes();

/// Runs the passes that are not in `skipped`, and records each in the graph. `after_each` may be
/// empty.
void compile(Graph& graph, const PassOptions& options, const std::vector<std::string>& skipped,
             const std::function<void(const Pass&)>& after_each = {});

/// A line for each node.
std::string graph_text(const Graph& graph);

std::int64_t remove_unused(Graph& graph, const PassOptions& options);
std::int64_t fold_scalars(Graph& graph, const PassOptions& options);
std::int64_t fold_bias(Graph& graph, const PassOptions& options);
std::int64_t fold_batch_norm(Graph& graph, const PassOptions& options);
std::int64_t recognise_gelu(Graph& graph, const PassOptions& options);
std::int64_t recognise_silu(Graph& graph, const PassOptions& options);
std::int64_t recognise_layer_norm(Graph& graph, const PassOptions& options);
std::int64_t recognise_rms_norm(Graph& graph, const PassOptions& options);
std::int64_t split_projections(Graph& graph, const PassOptions& options);
std::int64_t recognise_rotary(Graph& graph, const PassOptions& options);
std::int64_t recognise_attention(Graph& graph, const PassOptions& options);
std::int64_t join_reshapes(Graph& graph, const PassOptions& options);
std::int64_t sink_transposes(Graph& graph, const PassOptions& options);
std::int64_t cancel_transposes(Graph& graph, const PassOptions& options);
std::int64_t remove_identities(Graph& graph, const PassOptions& options);
std::int64_t propagate_quantisation(Graph& graph, const PassOptions& options);
std::int64_t make_thresholds(Graph& graph, const PassOptions& options);
std::int64_t keep_cache(Graph& graph, const PassOptions& options);
std::int64_t fuse_digital(Graph& graph, const PassOptions& options);
std::int64_t pack_weights(Graph& graph, const PassOptions& options);

/// A parameter's one value, if it is fixed and at hand.
std::optional<float> scalar_of(const Graph& graph, ParameterId parameter);
/// Gives a parameter's values when called: the workload's, or its constant. Empty if they are drawn
/// at random.
std::function<std::vector<float>()> values_of(const Parameter& parameter);

}  // namespace crosstile
