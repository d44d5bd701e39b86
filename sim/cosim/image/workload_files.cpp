#include "sim/cosim/image/workload_files.h"

#include <onnx/onnx_pb.h>

#include <nlohmann/json.hpp>

#include "sim/io/files.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace crosstile {
namespace {

bool is_file(const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error);
}

bool is_yaml(const std::filesystem::path& workload) {
    const std::string extension = lower_case(workload.extension().string());
    return extension != ".onnx" && extension != ".csv" && extension != ".tsv";
}

bool names_file(const Yaml::Entry& entry, const std::filesystem::path& folder) {
    const std::string key = lower_case(entry.key);
    return entry.value->kind == Yaml::Kind::scalar && key != "name" && key != "inputs" &&
           key != "shares" && is_file(folder / entry.value->text);
}

void add_named_files(const Yaml& node, const std::filesystem::path& folder,
                     std::vector<std::string>& names) {
    for (const Yaml::Pointer& item : node.items) {
        add_named_files(*item, folder, names);
    }
    for (const Yaml::Entry& entry : node.entries) {
        if (names_file(entry, folder)) {
            names.push_back(entry.value->text);
        }
        add_named_files(*entry.value, folder, names);
    }
}

/// Rewrites a YAML workload as JSON, which is YAML too, with new names for its arrays: the old
/// ones may lead anywhere.
class ArrayGatherer {
public:
    ArrayGatherer(std::filesystem::path folder, WorkloadFiles& files)
        : folder_(std::move(folder)), files_(files) {}

    nlohmann::ordered_json rewrite(const Yaml& node) {
        if (node.kind == Yaml::Kind::scalar) {
            return node.text;
        }
        nlohmann::ordered_json copy =
            node.kind == Yaml::Kind::list  ? nlohmann::ordered_json::array()
            : node.kind == Yaml::Kind::map ? nlohmann::ordered_json::object()
                                           : nlohmann::ordered_json();
        for (const Yaml::Pointer& item : node.items) {
            copy.push_back(rewrite(*item));
        }
        for (const Yaml::Entry& entry : node.entries) {
            copy[entry.key] = names_array(entry) ? nlohmann::ordered_json(add(entry.value->text))
                                                 : rewrite(*entry.value);
        }
        return copy;
    }

private:
    [[nodiscard]] bool names_array(const Yaml::Entry& entry) const {
        if (!names_file(entry, folder_)) {
            return false;
        }
        std::string start(6, '\0');
        std::ifstream(folder_ / entry.value->text, std::ios::binary).read(start.data(), 6);
        return start == "\x93NUMPY";
    }

    std::string add(const std::string& name) {
        const auto [entry, is_new] =
            new_names_.try_emplace(name, "arrays/" + std::to_string(new_names_.size()) + ".npy");
        if (is_new) {
            files_.contents["network/" + entry->second] =
                read_file(folder_ / name, most_image_bytes);
        }
        return entry->second;
    }

    std::filesystem::path folder_;
    WorkloadFiles& files_;
    std::map<std::string, std::string> new_names_;
};

/// The importer has already refused data that lies outside the model's folder.
void gather_external_data(const onnx::GraphProto& graph, const std::filesystem::path& folder,
                          WorkloadFiles& files) {
    const auto add = [&](const onnx::TensorProto& tensor) {
        for (const auto& entry : tensor.external_data()) {
            const std::filesystem::path file =
                std::filesystem::path(entry.value()).lexically_normal();
            const std::string name = "network/" + file.string();
            if (entry.key() == "location" && !file.empty() && file.is_relative() &&
                *file.begin() != ".." && !files.contents.contains(name) && is_file(folder / file)) {
                files.contents[name] = read_file(folder / file, most_image_bytes);
            }
        }
    };
    std::for_each(graph.initializer().begin(), graph.initializer().end(), add);
    for (const onnx::NodeProto& node : graph.node()) {
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            add(attribute.t());
            if (attribute.has_g()) {
                gather_external_data(attribute.g(), folder, files);
            }
        }
    }
}

}  // namespace

std::vector<std::string> files_named_by(const std::filesystem::path& workload) {
    std::vector<std::string> names;
    if (is_yaml(workload)) {
        add_named_files(*load_yaml_file(workload), workload.parent_path(), names);
    }
    return names;
}

WorkloadFiles gather_files(const std::filesystem::path& workload,
                           const std::filesystem::path& weights) {
    WorkloadFiles files{.workload = "network/" + workload.filename().string()};
    std::string& text = files.contents[files.workload];
    const std::string extension = lower_case(workload.extension().string());
    if (!is_yaml(workload)) {
        text = read_file(workload, most_image_bytes);
    } else {
        text =
            ArrayGatherer(workload.parent_path(), files).rewrite(*load_yaml_file(workload)).dump(1);
    }
    if (onnx::ModelProto model; extension == ".onnx" && model.ParseFromString(text)) {
        gather_external_data(model.graph(), workload.parent_path(), files);
    }
    if (!weights.empty()) {
        files.weights = "weights";
        for (const auto& entry : std::filesystem::directory_iterator(weights)) {
            if (entry.path().extension() == ".npy" && is_file(entry.path())) {
                files.contents["weights/" + entry.path().filename().string()] =
                    read_file(entry.path(), most_image_bytes);
            }
        }
    }
    return files;
}

}  // namespace crosstile
