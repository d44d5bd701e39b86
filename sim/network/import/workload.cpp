#include "sim/network/import/workload.h"

#include "sim/io/text.h"
#include "sim/network/import/foreign_formats.h"
#include "sim/network/ops/outputs.h"

namespace crosstile {
namespace {

Graph load_by_extension(const std::filesystem::path& file, const ImportOptions& options) {
    const std::string extension = lower_case(file.extension().string());
    if (extension == ".onnx") {
        return load_onnx_workload(file, options);
    }
    if (!options.dimensions.empty()) {
        throw InputError({"--dim"}, "only an ONNX model has symbolic axes");
    }
    return extension == ".csv" || extension == ".tsv" ? load_topology_csv(file)
                                                      : load_yaml_workload(file, options.task);
}

}  // namespace

Graph load_workload(const std::filesystem::path& file, const ImportOptions& options) {
    std::error_code ignored;
    if (is_directory(file, ignored) && exists(file / "config.json", ignored)) {
        return load_workload(file / "config.json", options);
    }
    try {
        Graph graph = load_by_extension(file, options);
        copy_untouched_inputs(graph);
        return graph;
    } catch (const InputError&) {
        refuse_foreign_format(file);  // only now, since YAML may have any extension
        throw;
    }
}

}  // namespace crosstile
