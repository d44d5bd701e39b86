#pragma once

#include "sim/network/graph/graph.h"
#include "sim/network/import/onnx/declared_inputs.h"
#include "sim/network/import/onnx/length_uses.h"

namespace crosstile::onnx_import {

/// Names every operator that has no converter, or that `task` cannot run. Throws InputError.
void check_operators(const ModelFile& model, Task task);

struct Translation {
    Graph graph;
    LengthUses length_uses;
};

/// The model's graph for inputs of these shapes. `squeezed` comes from a larger batch, and keeps
/// a Squeeze from removing a batch axis of 1. Throws InputError.
Translation translate(const ModelFile& model, const std::vector<DeclaredInput>& inputs, Task task,
                      const SqueezedAxes& squeezed = {});

}  // namespace crosstile::onnx_import
