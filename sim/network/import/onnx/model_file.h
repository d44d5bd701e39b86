#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <memory>
#include <vector>

namespace crosstile::onnx_import {

/// A model whose calls of its own functions have been replaced by their bodies.
struct ModelFile {
    std::filesystem::path path;
    std::shared_ptr<onnx::ModelProto> proto = std::make_shared<onnx::ModelProto>();
    std::vector<std::int64_t> opsets;  ///< Of the standard domain, by node.
    std::vector<std::string> warnings;

    [[nodiscard]] const onnx::GraphProto& graph() const { return proto->graph(); }
    /// Throws InputError.
    [[noreturn]] void fail(const std::string& message) const;
};

ModelFile read_model_file(const std::filesystem::path& file);

std::string name_of_node(const onnx::NodeProto& node);
/// "Conv", or "domain.Name" outside the standard domain.
std::string operator_name(const std::string& domain, const std::string& name);
inline std::string operator_of(const onnx::NodeProto& node) {
    return operator_name(node.domain(), node.op_type());
}

/// The version of the standard domain that a model or a function imports.
template <typename Importer>
std::int64_t standard_opset(const Importer& importer, std::int64_t absent) {
    for (const onnx::OperatorSetIdProto& imported : importer.opset_import()) {
        if (operator_name(imported.domain(), "").empty()) {
            return imported.version();
        }
    }
    return absent;
}

}  // namespace crosstile::onnx_import
