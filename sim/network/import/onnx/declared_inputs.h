#pragma once

#include "sim/network/graph/tensor_type.h"
#include "sim/network/import/onnx/model_file.h"

namespace crosstile::onnx_import {

/// An input of the model that no initialiser fills.
struct DeclaredInput {
    std::string name;
    std::int32_t type = 0;
    Shape shape;                          ///< 1 along a symbolic axis.
    std::vector<std::string> symbols;     ///< By axis; empty where the size is fixed.
    bool is_weight = false;               ///< It is a parameter of a model exported without values.
    std::optional<double> fixed_value{};  ///< Of every element, if it is not left to the host.
};

/// In the model's order. Throws InputError if one has no shape.
std::vector<DeclaredInput> declared_inputs(const ModelFile& model);

}  // namespace crosstile::onnx_import
