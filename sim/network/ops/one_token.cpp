#include "sim/network/ops/one_token.h"

#include <fmt/format.h>

#include "sim/network/ops/rearrange.h"

namespace crosstile {

TokenModel& token_model_of(Graph& graph) {
    if (!graph.tokens) {
        graph.tokens = TokenModel{};
    }
    return *graph.tokens;
}

TensorId one_token(GraphBuilder& builder, TensorId tensor, std::string_view user) {
    const Shape shape = builder.shape(tensor);
    if (shape.empty() || element_count(shape) != shape.back()) {
        throw ShapeError(
            fmt::format("{} takes one token, as [1, features], got {}; --prompt gives the length",
                        user, shape_text(shape)));
    }
    return stream_along(builder, tensor, shape.size() - 1);
}

}  // namespace crosstile
