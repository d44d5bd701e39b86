#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/io/input_error.h"
#include "sim/network/graph/operator.h"

namespace crosstile {

using TensorId = std::size_t;
using NodeId = std::size_t;
using LayerId = std::size_t;
using ParameterId = std::size_t;

enum class Placement { analog, digital };

struct Tensor {
    std::string name;
    TensorType type;
    std::int64_t bits = 0;  ///< Of an element, if it is a quantised code; 0 for a machine word.
    float lowest_code = 0;
    bool holds_indices = false;
    bool is_fused = false;  ///< It stays in a core's registers between its writer and its reader.
};

/// How PyTorch would draw a parameter that the workload does not give.
struct Initialiser {
    enum class Kind { constant, uniform, normal };
    Kind kind = Kind::constant;
    double scale = 0.0;  ///< The value, the bound or the standard deviation.
};

/// Stored values: weights, biases, running statistics, tables. Nodes may share one.
struct Parameter {
    std::string name;  ///< Such as "conv1.weight".
    Shape shape;       ///< PyTorch's.
    bool trainable = true;
    Initialiser initialiser;
    /// Reads the workload's values, if it has any; throws InputError.
    std::function<std::vector<float>()> load;
    bool is_derived = false;     ///< The importer or a pass made it, so it has no file of its own.
    bool is_missing = false;     ///< `load` throws, because the workload's weight file is absent.
    std::optional<double> step;  ///< Of the codes that the values were quantised to.
    std::int64_t bits = 0;       ///< Of a stored element; 0 for a machine word.
    std::optional<std::int64_t> encoded_bytes;  ///< Of a weight matrix, once it has been packed.
    /// Numbers that `mapping.layers` gives its layer, by field, such as "learning_rate".
    std::map<std::string, double> settings;
    /// Of a weight matrix: what hardware-aware training saved beside it, or empty.
    std::string input_range_file;
    std::string out_scale_file;
};

struct Node {
    std::shared_ptr<const Operator> op;
    std::vector<TensorId> inputs;
    TensorId output = 0;
    std::vector<ParameterId> parameters;
    LayerId layer = 0;
};

/// What the user wrote, and a row of the report. It may have several nodes, as an LSTM does.
struct Layer {
    std::string name;
    std::string op;
    Origin origin;
    Placement placement = Placement::analog;  ///< Of its weight matrices, if it has any.
    std::optional<std::int64_t> dac_bits;     ///< In place of the config's.
    std::optional<std::int64_t> adc_bits;
    Shape input_shape;
    Shape output_shape;
    std::optional<LayerId> folded_into;    ///< The layer that does its work, if a pass removed it.
    bool is_pinned = false;                ///< The user gave its placement.
    std::optional<std::size_t> tile_type;  ///< If the user chose one of the config's.
    std::optional<Expert> expert;          ///< If it works only for the tokens that take one.
};

struct PassRecord {
    std::string name;
    std::int64_t changes = 0;
    std::int64_t nodes_left = 0;
};

/// A network for one sample. Each node comes after those whose outputs it reads.
struct Graph {
    std::string name;
    Origin origin;
    std::optional<std::int64_t> batch;
    std::vector<Tensor> tensors;
    std::vector<Parameter> parameters;
    std::vector<Node> nodes;
    std::vector<Layer> layers;
    std::vector<TensorId> inputs;
    std::vector<TensorId> targets;  ///< Further inputs: what the losses compare with.
    std::vector<TensorId> outputs;  ///< The network's results; in training, the losses read them.
    std::string chosen_loss;        ///< By the config; empty if it leaves that to the workload.
    std::optional<std::int64_t> ignored_label;
    std::vector<std::string> frozen_parameters;  ///< Those that the workload's file marks so.
    std::vector<std::string> assumptions;
    std::vector<std::string> warnings;
    std::vector<PassRecord> compiler_log;
    std::int64_t nodes_before_passes = 0;  ///< That do work.
    bool has_batch_axis = false;           ///< Shapes start with one, as ONNX's do.
    std::int64_t folded_nodes = 0;  ///< Constants and shape arithmetic that the importer evaluated.
    std::optional<TokenModel> tokens;  ///< If a sample is one token of a language model.
};

}  // namespace crosstile
