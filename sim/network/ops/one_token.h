#pragma once

#include "sim/network/graph/builder.h"

namespace crosstile {

/// Makes the graph a language model's, if it is not one yet.
TokenModel& token_model_of(Graph& graph);

/// The tensor as one vector. Throws ShapeError, which names `user`, if it holds several.
TensorId one_token(GraphBuilder& builder, TensorId tensor, std::string_view user);

}  // namespace crosstile
