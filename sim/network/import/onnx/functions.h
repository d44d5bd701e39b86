#pragma once

#include "sim/network/import/onnx/model_file.h"

namespace crosstile::onnx_import {

/// Replaces each call of a function that the model defines by the function's nodes, which are named
/// "call/node", and notes every node's opset. Throws InputError.
void inline_functions(ModelFile& model, std::int64_t opset);

}  // namespace crosstile::onnx_import
