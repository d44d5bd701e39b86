#include "sim/network/import/onnx/model_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/files.h"
#include "sim/io/input_error.h"
#include "sim/network/import/onnx/functions.h"

namespace crosstile::onnx_import {
namespace {

constexpr std::int64_t oldest_opset = 7;
constexpr std::int64_t newest_opset = 29;

}  // namespace

void ModelFile::fail(const std::string& message) const {
    throw InputError({path.string()}, message);
}

ModelFile read_model_file(const std::filesystem::path& file) {
    ModelFile model{file};
#if GOOGLE_PROTOBUF_VERSION < 4022000  // these releases log every name that is not UTF-8
    const google::protobuf::LogSilencer silence;
#endif
    if (!model.proto->ParseFromString(read_file(file, INT32_MAX)) || !model.proto->has_graph() ||
        model.proto->opset_import_size() == 0) {
        model.fail("expected an ONNX model, but the file is truncated or of another kind");
    }
    inline_functions(model, standard_opset(*model.proto, newest_opset));
    if (model.opsets.empty()) {
        return model;
    }
    const auto [oldest, newest] = std::minmax_element(model.opsets.begin(), model.opsets.end());
    if (*oldest < oldest_opset) {
        model.fail(fmt::format(
            "opset {} is not supported; export with opset {} or later, or raise it with "
            "onnx.version_converter",
            *oldest, oldest_opset));
    }
    if (*newest > newest_opset) {
        model.warnings.push_back(fmt::format(
            "opset {} is past the newest known, {}; operators are read as that one defines them",
            *newest, newest_opset));
    }
    return model;
}

std::string name_of_node(const onnx::NodeProto& node) {
    return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

std::string operator_name(const std::string& domain, const std::string& name) {
    return domain.empty() || domain == "ai.onnx" ? name : domain + "." + name;
}

}  // namespace crosstile::onnx_import
