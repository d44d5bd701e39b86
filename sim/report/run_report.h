#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/cost/endurance.h"
#include "sim/cost/machine_costs.h"
#include "sim/io/run_options.h"
#include "sim/network/graph/graph.h"
#include "sim/report/html_pictures.h"
#include "sim/trace/power_chart.h"

// Everything that a run found. The writers read only this and the config.

namespace crosstile {

struct PhaseRecord : PhaseSums {
    PerComponent<Joules> energy;  ///< Dynamic only.
};

struct LayerReport {
    std::string name;
    std::string op;
    bool analog = false;  ///< On tiles of any kind.
    Shape input_shape;
    Shape output_shape;
    std::int64_t weights = 0;
    std::int64_t tiles = 0;
    std::int64_t optimizer_tiles = 0;
    double utilization = 0.0;
    std::int64_t reuse = 0;
    std::int64_t replicas = 1;
    std::string folded_into;
    std::optional<double> relative_error;  ///< RMS, of its matrix products against exact ones.
    std::optional<double> adc_bound;       ///< If calibration chose it.
    PerEnum<Phase, PhaseRecord> phases;
    double pulses_per_device = 0.0;  ///< The mean over its weights' devices.
    double fast_pulses_per_device = 0.0;
    Joules static_energy;
    TileGrade grade;
    std::string tile_type;  ///< Both are empty without tiles.
    std::string tile_kind;
    bool has_digital_tiles = false;
    std::int64_t folds = 1;
    std::int64_t cores = 1;  ///< Of its operator that has the most.
};

/// How replication or a search found the mapping.
struct SearchRecord {
    Objective objective = Objective::none;
    std::int64_t estimates = 0;
    std::int64_t trials = 0;
    /// Simulated with the config's own mapping: for the same run, or for one step of training.
    std::optional<std::pair<Seconds, Joules>> plain;
};

/// A config key, with the share of the critical path or of the energy that it decides.
struct Lever {
    std::string key;
    bool is_raised = false;  ///< Which way to turn it for the better.
    double share = 0.0;
};

struct AssumedShares {
    double latency = 0.0;
    double energy = 0.0;
};

/// With every figure that has a range at its low end, and at its high end.
struct Uncertainty {
    std::array<Joules, 2> energy;
    std::array<SquareMetres, 2> area;
    std::array<std::vector<Joules>, 2> layer_energy;
};

/// The busiest resource of one kind.
struct ResourceUse {
    ResourceKind kind = ResourceKind::tile;
    std::string name;   ///< Such as "chip0_cluster3_tile1".
    std::string layer;  ///< Empty if several layers used it.
    Seconds busy;
};

struct MemoryUse {
    std::string name;  ///< "local_buffer", "global_buffer", "optimizer_memory" or "dram".
    std::int64_t capacity_bytes = 0;
    std::int64_t used_bytes = 0;
    std::int64_t read_bytes = 0;
    std::int64_t written_bytes = 0;
    std::int64_t weight_read_bytes = 0;  ///< Among those; the rest are feature maps.
    std::int64_t weight_written_bytes = 0;
};

/// On labelled samples. A regression has no accuracy.
struct Score {
    std::optional<double> accuracy;
    std::optional<double> loss;
    /// With --programmings, the two above are means, and these the samples' standard deviations.
    std::optional<double> accuracy_std{};
    std::optional<double> loss_std{};
    std::optional<double> perplexity{};  ///< Of a language model.
};

struct CurvePoint {
    double epoch = 0.0;  ///< Epochs done.
    std::int64_t steps = 0;
    double learning_rate = 0.0;
    double training_loss = 0.0;  ///< The mean since the last point.
    Score test;
    Joules energy;  ///< Of training so far.
    Seconds latency;
};

struct DriftPoint {
    Seconds age;
    Score test;
    Joules compensation_energy;
    Seconds compensation_latency;
};

/// The prefill of a language model, or its decoding.
struct GenerationPhase {
    std::int64_t tokens = 0;            ///< Of all sequences.
    std::int64_t simulated_tokens = 0;  ///< Fewer if the time is extrapolated.
    std::int64_t long_burst = 0;        ///< In tokens, if it was simulated in such bursts.
    Seconds burst_lag;                  ///< What they added, and was taken off the latency.
    Seconds latency;
    PerComponent<Joules> energy;  ///< With leakage.
    Counts counts;
    std::int64_t cache_read_bytes = 0;
    std::int64_t cache_written_bytes = 0;
};

struct GenerationReport {
    Generation generation;
    GenerationPhase prefill;
    GenerationPhase decoding;
    std::map<std::string, std::int64_t> cache_bytes;   ///< At the end, by the kind of memory.
    std::vector<std::vector<double>> expert_shares;    ///< By mixture.
    std::vector<std::vector<std::int64_t>> generated;  ///< By sequence, in functional mode.
};

struct RunReport {
    std::string workload;
    RunOptions options;
    std::int64_t samples = 0;
    std::vector<std::string> assumptions;
    std::vector<LayerReport> layers;

    PerEnum<Phase, PhaseRecord> phases;
    Seconds latency;
    PerComponent<Joules> energy;  ///< With leakage.
    PerComponent<SquareMetres> area;
    PerComponent<Joules> static_energy;
    Joules global_buffer_leakage;  ///< Among it.
    Joules unowned_energy;         ///< Static, of what no layer uses.
    Watts peak_power;
    std::vector<Lever> limits;  ///< Largest first.
    std::vector<Lever> energy_limits;
    std::optional<AssumedShares> assumed;
    std::int64_t chips = 1;
    std::int64_t clusters = 0;
    std::int64_t further_arrays = 0;  ///< Of vector unit cells, beyond the first of each tile.
    std::int64_t stages = 1;          ///< Above 1 if the tiles are reprogrammed within a step.
    std::int64_t chip_tiles = 0;      ///< For weights, on all chips.
    std::int64_t used_tiles = 0;      ///< Among those.
    double hardware_macs = 0;         ///< On tiles, counting whole arrays.
    std::optional<SearchRecord> search;
    std::string mapping_file;  ///< That the run was given.
    std::string mapping_text;  ///< Only if the hooks ask for it.
    std::int64_t transactions = 0;
    std::int64_t extrapolated_steps = 0;       ///< Their time is that of the steady state.
    std::vector<std::int64_t> probed_batches;  ///< If the batch's times come from smaller ones.
    std::int64_t untimed_steps = 0;  ///< Of a functional run: they take the times of others.
    Seconds latency_margin;  ///< Half the width of the 95% confidence interval that those leave.
    std::vector<ResourceUse> resources;  ///< Busiest first: the first one limits the run.
    std::vector<MemoryUse> memory;
    PerEnum<ResourceKind, Seconds> occupied;       ///< Summed over the resources of each kind.
    std::vector<std::vector<std::size_t>> passes;  ///< The layers of each.
    std::map<std::string, std::int64_t> digital_operators;
    std::vector<PassRecord> compiler_log;
    std::int64_t folded_nodes = 0;
    std::int64_t passes_before_fusing = 0;
    std::int64_t passes_after_fusing = 0;
    double weights_compression_ratio = 0.0;
    std::int64_t parameters = 0;  ///< Tables, biases and scales too, and shared ones once.
    std::optional<GenerationReport> generation;
    Score score;
    std::optional<std::int64_t> programmings;
    std::vector<CurvePoint> curve;
    std::vector<DriftPoint> drift;
    std::vector<std::string> warnings;
    bool is_itemised = true;  ///< The cost items cover the whole run.
    std::optional<Uncertainty> uncertainty;
    std::optional<Uncertainty> interval;  ///< Of 80%, from the residuals of the parts' validations.
    std::vector<Wear> wear;
    FloorPlanPicture floor_plan;
    PipelinePicture pipeline;  ///< Only if a PipelineChart watched the run.
    PowerPicture power;        ///< Likewise, a PowerChart.
};

}  // namespace crosstile
