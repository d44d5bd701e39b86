#include "sim/network/import/onnx/declared_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "sim/io/text.h"
#include "sim/network/import/onnx/value.h"

namespace crosstile::onnx_import {
namespace {

DeclaredInput declared(const ModelFile& model, const onnx::ValueInfoProto& info) {
    if (!info.type().tensor_type().has_shape()) {
        model.fail(fmt::format("the input {} has no shape", in_quotes(info.name())));
    }
    DeclaredInput input{info.name(), info.type().tensor_type().elem_type()};
    for (const auto& axis : info.type().tensor_type().shape().dim()) {
        const bool is_fixed = axis.has_dim_value() && axis.dim_value() > 0;
        const std::string symbol = axis.dim_param().empty()
                                       ? fmt::format("{}:{}", info.name(), input.shape.size())
                                       : axis.dim_param();
        input.symbols.push_back(is_fixed ? "" : symbol);
        input.shape.push_back(is_fixed ? axis.dim_value() : 1);
    }
    return input;
}

bool has_fixed_shape(const DeclaredInput& input) {
    return std::all_of(input.symbols.begin(), input.symbols.end(),
                       [](const std::string& symbol) { return symbol.empty(); });
}

bool may_be_weight(const DeclaredInput& input) {
    return input.type != int64_type && input.type != bool_type && has_fixed_shape(input);
}

bool is_named_as_weight(const DeclaredInput& input) {
    return input.name.ends_with("weight") || input.name.ends_with("bias");
}

/// The input that surely holds data: the first, unless the model lists its weights before it.
const DeclaredInput& main_input(const onnx::GraphProto& graph,
                                const std::vector<DeclaredInput>& inputs) {
    static const std::vector<std::string> weighted =
        split("Conv ConvTranspose Gemm MatMul LSTM GRU RNN BatchNormalization", ' ');
    std::unordered_set<std::string> operands;
    for (const onnx::NodeProto& node : graph.node()) {
        if (node.input_size() > 1 &&
            std::count(weighted.begin(), weighted.end(), node.op_type()) > 0) {
            operands.insert(node.input().begin() + 1, node.input().end());
        }
    }
    const auto looks_like_weight = [&](const DeclaredInput& input) {
        return may_be_weight(input) && (operands.contains(input.name) || is_named_as_weight(input));
    };
    const auto batched =
        std::find_if(inputs.begin(), inputs.end(), [&](const DeclaredInput& input) {
            return input.shape.size() > 1 && input.shape[0] == 1 && !looks_like_weight(input);
        });
    return looks_like_weight(inputs[0]) && batched != inputs.end() ? *batched : inputs[0];
}

/// Finds the inputs that reach a place where an operator takes a weight matrix, on a way that only
/// rearranges or rescales them.
class WeightFinder {
public:
    WeightFinder(const onnx::GraphProto& graph, std::vector<DeclaredInput>& inputs,
                 const DeclaredInput& data) {
        for (DeclaredInput& input : inputs) {
            sources_[input.name] = {
                .kind = may_be_weight(input) && &input != &data ? Kind::open : Kind::data,
                .input = &input};
        }
        const auto& stored = graph.initializer();
        stores_matrices_ = std::any_of(stored.begin(), stored.end(),
                                       [](const auto& tensor) { return tensor.dims_size() > 1; });
        for (const onnx::NodeProto& node : graph.node()) {
            visit(node);
        }
    }

private:
    /// What a value is made of: constants alone, inputs that may be weights, or a sample's data.
    enum class Kind { constant, open, data };
    struct Source {
        Kind kind = Kind::constant;
        DeclaredInput* input = nullptr;
        const onnx::NodeProto* node = nullptr;
        bool is_traced = false;
    };

    Kind kind_of(const onnx::NodeProto& node, int input) {
        return input < node.input_size() ? sources_[node.input(input)].kind : Kind::constant;
    }

    /// The inputs that a value is made of, if it holds no data.
    std::vector<DeclaredInput*> inputs_behind(const onnx::NodeProto& node, int input) {
        std::vector<DeclaredInput*> found;
        std::vector<std::string> names;
        if (kind_of(node, input) == Kind::open) {
            names.push_back(node.input(input));
        }
        while (!names.empty()) {
            Source& source = sources_[names.back()];
            names.pop_back();
            if (source.kind == Kind::open && source.input != nullptr) {
                found.push_back(source.input);
            } else if (source.kind == Kind::open && !std::exchange(source.is_traced, true)) {
                names.insert(names.end(), source.node->input().begin(), source.node->input().end());
            }
        }
        return found;
    }

    void claim(const onnx::NodeProto& node, int input) {
        for (DeclaredInput* each : inputs_behind(node, input)) {
            each->is_weight = true;
        }
    }

    /// Products also join two activations, which have a batch axis beside the matrix's two.
    void claim_if_matrix(const onnx::NodeProto& node, int input) {
        const std::vector<DeclaredInput*> found = inputs_behind(node, input);
        const auto rank_is = [&](auto holds) {
            return std::any_of(found.begin(), found.end(), [&](const DeclaredInput* each) {
                return holds(each->shape.size());
            });
        };
        if (rank_is([](std::size_t rank) { return rank == 2; }) &&
            !rank_is([](std::size_t rank) { return rank > 2; })) {
            for (DeclaredInput* each : found) {
                each->is_weight = true;
            }
        }
    }

    void claim_weights_of(const onnx::NodeProto& node) {
        static const std::unordered_map<std::string, std::vector<int>> weights{
            {"Conv", {1, 2}},     {"ConvTranspose", {1, 2}}, {"ConvInteger", {1}},
            {"QLinearConv", {3}}, {"LSTM", {1, 2, 3}},       {"GRU", {1, 2, 3}},
            {"RNN", {1, 2, 3}}};
        const std::string& type = node.op_type();
        if (weights.contains(type)) {
            for (const int input : weights.at(type)) {
                claim(node, input);
            }
        } else if (type == "Gather" && kind_of(node, 1) != Kind::constant) {
            claim_if_matrix(node, 0);
        } else if (type == "QLinearMatMul" || type == "QGemm") {
            claim_if_matrix(node, 3);
        } else if (type == "Gemm" || type == "MatMul" || type == "MatMulInteger") {
            // On the left, beside stored weights, a matrix is data such as a graph's edges.
            if (kind_of(node, 1) == Kind::data && !stores_matrices_) {
                claim_if_matrix(node, 0);
            } else if (kind_of(node, 0) != Kind::constant) {
                claim_if_matrix(node, 1);
            }
        }
    }

    void visit(const onnx::NodeProto& node) {
        static const std::vector<std::string> rearranging = split(
            "Identity Transpose Reshape Flatten Squeeze Unsqueeze Slice Split Concat Cast Gather "
            "QuantizeLinear DequantizeLinear Mul Div ReduceL2",
            ' ');
        claim_weights_of(node);
        Kind kind = Kind::constant;
        for (int input = 0; input < node.input_size() && node.op_type() != "Shape"; ++input) {
            kind = std::max(kind, kind_of(node, input));
        }
        const bool looks_up = node.op_type() == "Gather" && kind_of(node, 1) != Kind::constant;
        if (kind == Kind::open &&
            (looks_up || std::count(rearranging.begin(), rearranging.end(), node.op_type()) == 0)) {
            kind = Kind::data;
        }
        for (const std::string& output : node.output()) {
            if (!output.empty()) {
                sources_[output] = {.kind = kind, .node = &node};
            }
        }
    }

    std::unordered_map<std::string, Source> sources_;
    bool stores_matrices_ = false;
};

/// Where the matrices are inputs, so are the biases and scales: they lack the data's batch axis.
void claim_other_parameters(std::vector<DeclaredInput>& inputs, const DeclaredInput& data) {
    const auto is_weight = [](const DeclaredInput& input) { return input.is_weight; };
    const auto first_weight = std::find_if(inputs.begin(), inputs.end(), is_weight);
    if (first_weight == inputs.end()) {
        return;
    }
    const bool has_open_batch = !data.symbols.empty() && !data.symbols[0].empty();
    for (auto input = inputs.begin(); input != inputs.end(); ++input) {
        const bool lacks_batch =
            has_open_batch || input->shape.size() < 2 ||
            (input > first_weight && !data.shape.empty() && input->shape[0] != data.shape[0]);
        if (&*input != &data && may_be_weight(*input) &&
            (lacks_batch || is_named_as_weight(*input))) {
            input->is_weight = true;
        }
    }
}

}  // namespace

std::vector<DeclaredInput> declared_inputs(const ModelFile& model) {
    std::unordered_set<std::string> stored;
    for (const onnx::TensorProto& tensor : model.graph().initializer()) {
        stored.insert(tensor.name());
    }
    std::vector<DeclaredInput> inputs;
    for (const onnx::ValueInfoProto& info : model.graph().input()) {
        if (!stored.contains(info.name())) {
            inputs.push_back(declared(model, info));
        }
    }
    if (inputs.size() > 1) {
        const DeclaredInput& data = main_input(model.graph(), inputs);
        const WeightFinder finder(model.graph(), inputs, data);
        claim_other_parameters(inputs, data);
    }
    return inputs;
}

}  // namespace crosstile::onnx_import
