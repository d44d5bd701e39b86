#pragma once

#include "sim/network/graph/graph.h"
#include "sim/network/graph/layout.h"

namespace crosstile {

/// Appends to a graph. Nodes belong to the layer that was begun or resumed last.
class GraphBuilder {
public:
    explicit GraphBuilder(Graph& graph) : graph_(graph) {}

    TensorId add_input(const std::string& name, const TensorType& type);
    /// What a loss compares its input with.
    TensorId add_target(const TensorType& type);
    ParameterId add_parameter(Parameter parameter);
    /// Fixed values that the network itself supplies.
    ParameterId add_constant(const Shape& shape, std::vector<float> values);

    void begin_layer(const std::string& name, const std::string& op, const Origin& origin);
    void resume_layer(LayerId layer) { layer_ = layer; }
    TensorId add_node(std::shared_ptr<const Operator> op, std::vector<TensorId> inputs,
                      std::vector<ParameterId> parameters = {});

    /// An input that nothing has read yet can stream along any axis, since the host lays it out.
    bool lay_out_input(TensorId tensor, std::size_t axis);

    [[nodiscard]] TensorType type(TensorId tensor) const { return graph_.tensors[tensor].type; }
    [[nodiscard]] Shape shape(TensorId tensor) const { return type(tensor).shape; }
    [[nodiscard]] Layer& layer() { return graph_.layers[layer_]; }
    [[nodiscard]] Graph& graph() { return graph_; }

private:
    TensorId add_tensor(const std::string& name, const TensorType& type);

    Graph& graph_;
    LayerId layer_ = 0;
    std::vector<TensorId> unread_inputs_;
};

}  // namespace crosstile
