#include <fmt/format.h>

#include <algorithm>

#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/network/import/fields.h"
#include "sim/network/import/hugging_face.h"
#include "sim/network/import/token_layers.h"
#include "sim/network/import/workload.h"

namespace crosstile {
namespace {

constexpr int workload_format = 1;

class YamlImporter {
public:
    YamlImporter(const Yaml& root, const std::filesystem::path& file, Task task)
        : folder_(file.parent_path()), task_(task) {
        graph.origin = {file.string()};
        graph.name = file.stem().string();
        read_header(root);
        const LayerList list = list_layers(root, read_inputs(root));
        for (const LayerEntry& entry : list.layers) {
            add(entry);
        }
        for (const std::string& name : list.outputs) {
            const TensorId tensor = tensors_.at(name);
            const TensorId output = predictions_.contains(tensor) ? predictions_[tensor] : tensor;
            if (std::count(graph.outputs.begin(), graph.outputs.end(), output) == 0) {
                graph.outputs.push_back(output);
            }
        }
        if (graph.tokens) {
            check_language_model();
        }
    }

    Graph graph;

private:
    void read_header(const Yaml& root) {
        if (root.kind != Yaml::Kind::map) {
            throw InputError(
                root.origin,
                "expected a workload with the keys input and layers, got " + root.describe());
        }
        if (const Yaml* version = root.find("version")) {
            check_format_version(*version, workload_format);
        }
        const std::vector<std::string> keys{"name",   "version", "input",   "inputs", "batch",
                                            "blocks", "layers",  "outputs", "context"};
        for (const Yaml::Entry& entry : root.entries) {
            if (std::count(keys.begin(), keys.end(), lower_case(entry.key)) == 0) {
                throw InputError(entry.origin, "unknown key " + in_quotes(entry.key) +
                                                   " of a workload" + suggestion(entry.key, keys));
            }
        }
        if (const Yaml* name = root.find("name"); name != nullptr && !name->text.empty()) {
            graph.name = name->text;
        }
        if (root.find("context") != nullptr) {
            Fields fields(root);
            const std::int64_t context = fields.count("context", std::nullopt);
            if (task_ == Task::inference) {
                limit_context(graph, context, fields.origin_of("context"));
            }
        }
        if (const Yaml* batch = root.find("batch")) {
            graph.batch = parse_integer(batch->text);
            if (graph.batch < 1 || graph.batch > limits::batch) {
                throw InputError(batch->origin,
                                 fmt::format("batch: expected a whole number from 1 to {}, got {}",
                                             limits::batch, batch->describe()));
            }
        }
    }

    void check_language_model() const {
        for (const TensorId input : graph.inputs) {
            const Tensor& tensor = graph.tensors[input];
            if (tensor.type.vectors() > 1 || (tensor.holds_indices && tensor.type.elements() > 1)) {
                throw InputError(
                    graph.origin,
                    fmt::format("{}: a language model takes one token, such as [1], got {}; "
                                "--prompt gives the length",
                                printable(tensor.name), shape_text(tensor.type.shape)));
            }
        }
        for (const Node& node : graph.nodes) {
            const Layer& layer = graph.layers[node.layer];
            const bool lacks_position =
                layer.op == "position_embedding" && node.op->name() == "add";
            if (node.op->name() == "attention" || node.op->is_recurrent() || lacks_position) {
                throw InputError(
                    layer.origin,
                    fmt::format(
                        "layer {}: in a language model it would see each token alone; attention "
                        "needs `cache: true`, and a position_embedding needs `positions`",
                        in_quotes(layer.name)));
            }
        }
    }

    std::vector<std::string> read_inputs(const Yaml& root) {
        const Yaml* single = root.find("input");
        const Yaml* several = root.find("inputs");
        if ((single == nullptr) == (several == nullptr) ||
            (several != nullptr && several->entries.empty())) {
            throw InputError(root.origin,
                             "expected either input, a shape without the batch axis, or inputs, a "
                             "map of names to shapes");
        }
        if (single != nullptr) {
            return {add_input("input", *single)};
        }
        std::vector<std::string> names;
        for (const Yaml::Entry& entry : several->entries) {
            names.push_back(add_input(entry.key, *entry.value));
        }
        return names;
    }

    std::string add_input(const std::string& name, const Yaml& given) {
        Shape shape;
        for (const Yaml::Pointer& item : given.kind == Yaml::Kind::list
                                             ? given.items
                                             : std::vector{std::make_shared<const Yaml>(given)}) {
            shape.push_back(parse_integer(item->text).value_or(0));
            if (shape.back() < 1) {
                throw InputError(
                    given.origin,
                    fmt::format("{}: expected a shape of whole numbers above 0, got {}",
                                printable(name), item->describe()));
            }
        }
        try {
            if (shape.empty()) {
                throw ShapeError("expected a shape such as [3, 224, 224]");
            }
            tensors_[name] =
                builder_.add_input(name, {shape, shape.size() >= 3 ? 0 : shape.size() - 1});
        } catch (const ShapeError& error) {
            throw InputError(given.origin, printable(name) + ": " + error.what());
        }
        return name;
    }

    void add(const LayerEntry& entry) {
        std::vector<TensorId> inputs;
        for (const std::string& name : entry.inputs) {
            if (predictions_.contains(inputs.emplace_back(tensors_.at(name)))) {
                throw InputError(entry.origin,
                                 fmt::format("layer {}: no layer can read the loss {}",
                                             in_quotes(entry.name), in_quotes(name)));
            }
        }
        const auto first_node = static_cast<std::ptrdiff_t>(graph.nodes.size());
        builder_.begin_layer(entry.name, entry.type, entry.origin);
        LayerReader layer(builder_, entry, inputs, folder_,
                          entry.shares.empty() ? nullptr : &parameters_[entry.shares]);
        layer.task = task_;
        builder_.layer().input_shape = layer.input_shape();
        builder_.layer().is_pinned = layer.find("placement") != nullptr;
        builder_.layer().placement =
            static_cast<Placement>(layer.choice("placement", {"analog", "digital"}));
        for (const auto& [key, bits] : {std::pair{"dac_bits", &builder_.layer().dac_bits},
                                        {"adc_bits", &builder_.layer().adc_bits}}) {
            if (layer.find(key) != nullptr) {
                layer.number(key, 2, 24);
                *bits = layer.integer(key, 2);
            }
        }
        const bool has_bits = builder_.layer().adc_bits || builder_.layer().dac_bits;
        try {
            tensors_[entry.name] = add_layer(layer, entry.type, entry.origin);
        } catch (const ShapeError& error) {
            layer.fail(entry.origin, fmt::format("{} (it reads {})", error.what(),
                                                 printable(joined(entry.inputs))));
        }
        layer.refuse_unread_keys();
        const bool has_matrix =
            std::any_of(graph.nodes.begin() + first_node, graph.nodes.end(),
                        [](const Node& node) { return node.op->matrix().has_value(); });
        if (!has_matrix && has_bits) {
            layer.fail(entry.origin, "adc_bits and dac_bits are for layers with a weight matrix");
        }
        builder_.layer().output_shape = builder_.shape(tensors_[entry.name]);
        parameters_[entry.name] = layer.parameters;
        if (graph.nodes.back().op->is_loss()) {
            predictions_[tensors_[entry.name]] = inputs[0];
        }
    }

    std::filesystem::path folder_;
    Task task_;
    GraphBuilder builder_{graph};
    std::map<std::string, TensorId> tensors_;
    std::map<std::string, ParametersByKey> parameters_;
    std::map<TensorId, TensorId> predictions_;  ///< What each loss reads.
};

}  // namespace

Graph load_yaml_workload(const std::filesystem::path& file, Task task) {
    const Yaml::Pointer root = load_yaml_file(file);
    if (is_hugging_face_config(*root, file)) {
        return load_hugging_face(*root, file, task);
    }
    return std::move(YamlImporter(*root, file, task).graph);
}

}  // namespace crosstile
