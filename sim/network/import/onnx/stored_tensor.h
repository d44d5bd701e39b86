#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "sim/network/import/onnx/value.h"

namespace crosstile::onnx_import {

/// A tensor of the model as a constant. Its numbers, and any external file, are read when they are
/// asked for. Throws InputError if its data is short, or lies outside the model's folder.
Value stored_tensor(const std::shared_ptr<const onnx::TensorProto>& tensor, const std::string& name,
                    const std::filesystem::path& model);

/// A constant with the shape and type of `form`, which throws InputError if its numbers are needed.
Value tensor_without_values(Value form, const std::string& name,
                            const std::filesystem::path& model);

}  // namespace crosstile::onnx_import
