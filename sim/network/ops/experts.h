#pragma once

#include "sim/network/graph/builder.h"

// The digital work around a mixture of experts, for one token. None of it is trained.

namespace crosstile {

/// A weight for each expert: the softmax of the `chosen` highest scores, and 0 for the others. Of
/// equal scores the first wins, and a chosen expert's weight is above 0.
TensorId add_expert_choice(GraphBuilder& builder, TensorId scores, std::int64_t chosen);

/// A copy of the token that exists only once the choice is made, so that its readers wait for that.
TensorId add_dispatch(GraphBuilder& builder, TensorId token, TensorId weights);

/// The weighted sum of the chosen experts' results, for one of the graph's mixtures.
TensorId add_expert_sum(GraphBuilder& builder, TensorId weights,
                        const std::vector<TensorId>& results, std::size_t mixture);

}  // namespace crosstile
