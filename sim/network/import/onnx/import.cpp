#include "sim/network/import/onnx/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/io/npy.h"
#include "sim/io/text.h"
#include "sim/network/graph/layout.h"
#include "sim/network/import/onnx/sample_mixing.h"
#include "sim/network/import/onnx/translator.h"
#include "sim/network/ops/past_tensors.h"

namespace crosstile {
namespace onnx_import {
namespace {

bool is_named_batch(const std::string& symbol) {
    return lower_case(symbol).find("batch") != std::string::npos;
}

void remove_repeats(std::vector<std::string>& lines) {
    std::set<std::string> seen;
    std::erase_if(lines, [&](const std::string& line) { return !seen.insert(line).second; });
}

bool multiplies_only_inputs(const Graph& graph) {
    const auto& nodes = graph.nodes;
    return graph.inputs.size() > 1 &&
           std::any_of(nodes.begin(), nodes.end(),
                       [](const Node& node) { return node.op->name() == "matmul"; }) &&
           std::none_of(nodes.begin(), nodes.end(),
                        [](const Node& node) { return node.op->matrix().has_value(); });
}

/// Decides what the model's inputs are: which are weights, which axis is the batch, and how long
/// the other symbolic axes are. The graph is that of one sample, so its batch axis is 1.
class OnnxImporter {
public:
    OnnxImporter(const std::filesystem::path& file, const ImportOptions& options)
        : options_(options), model_(read_model_file(file)), sizes_(options.dimensions) {}

    Graph import() {
        check_operators(model_, options_.task);
        inputs_ = declared_inputs(model_);
        settle_weights();
        find_batch_symbols();
        read_sizes_from_files();
        check_all_sized("the inputs have symbolic axes beside the batch");
        Graph graph = graph_of_one_sample();
        if (options_.keeps_cache && fix_mask_and_position(graph)) {
            graph = graph_of_one_sample();
        }
        for (const std::string& symbol : batch_symbols_) {
            graph.batch = sizes_.contains(symbol) ? sizes_.at(symbol) : graph.batch;
        }
        add_notes(graph);
        note_frozen_parameters(graph);
        return graph;
    }

private:
    void settle_weights() {
        std::vector<std::string> names;
        for (const DeclaredInput& input : inputs_) {
            if (input.is_weight) {
                names.push_back(in_quotes(input.name));
            }
        }
        if (names.empty()) {
            return;
        }
        constexpr std::size_t most_named = 4;
        const std::size_t count = names.size();
        names.resize(std::min(count, most_named));
        const std::string listed =
            joined(names) +
            (count > most_named ? fmt::format(" and {} more", count - most_named) : "");
        if (options_.input_files.size() != inputs_.size()) {
            assumptions_.push_back("The model's inputs " + listed + " are weights without values.");
            return;
        }
        for (DeclaredInput& input : inputs_) {
            input.is_weight = false;
        }
        model_.warnings.push_back("the graph inputs " + listed +
                                  " look like weights, but --input gives them for each sample, so "
                                  "their products run on the digital cores and not on tiles");
    }

    void find_batch_symbols() {
        std::vector<std::string> symbols;
        for (const DeclaredInput& input : inputs_) {
            std::copy_if(input.symbols.begin(), input.symbols.end(), std::back_inserter(symbols),
                         [](const std::string& symbol) { return !symbol.empty(); });
            const std::string first = input.symbols.empty() ? "" : input.symbols[0];
            if (!first.empty() && (!sizes_.contains(first) || is_named_batch(first))) {
                batch_symbols_.insert(first);
            }
        }
        for (const auto& [symbol, size] : sizes_) {
            if (std::count(symbols.begin(), symbols.end(), symbol) == 0) {
                throw InputError({"--dim"}, "no input of the model has the axis " +
                                                in_quotes(symbol) + suggestion(symbol, symbols));
            }
        }
    }

    /// A file holds an input as the model takes it, or several of those along a further first axis.
    void read_sizes_from_files() {
        auto file = options_.input_files.begin();
        for (const DeclaredInput& input : inputs_) {
            if (input.is_weight || file == options_.input_files.end()) {
                continue;
            }
            const std::string& own = *file++;
            if (std::none_of(input.symbols.begin(), input.symbols.end(),
                             [&](const std::string& symbol) { return lacks_size(symbol); })) {
                continue;
            }
            const Shape held = read_npy_shape(own);
            const std::size_t rank = input.shape.size();
            for (std::size_t axis = 0;
                 axis < rank && (held.size() == rank || held.size() == rank + 1); ++axis) {
                if (lacks_size(input.symbols[axis])) {
                    sizes_[input.symbols[axis]] = held[held.size() - rank + axis];
                }
            }
        }
    }

    [[nodiscard]] bool lacks_size(const std::string& symbol) const {
        return !symbol.empty() && !sizes_.contains(symbol) && !batch_symbols_.contains(symbol);
    }

    void check_all_sized(const std::string& reason) const {
        std::set<std::string> needed;
        for (const DeclaredInput& input : inputs_) {
            for (const std::string& symbol : input.symbols) {
                if (lacks_size(symbol)) {
                    needed.insert(fmt::format("--dim {}=N", printable(symbol)));
                }
            }
        }
        if (!needed.empty()) {
            model_.fail(reason + "; give " + joined({needed.begin(), needed.end()}, " "));
        }
    }

    [[nodiscard]] std::vector<DeclaredInput> sized_inputs(std::int64_t batch) const {
        std::vector<DeclaredInput> sized = inputs_;
        for (DeclaredInput& input : sized) {
            for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
                if (const std::string& symbol = input.symbols[axis]; !symbol.empty()) {
                    input.shape[axis] = batch_symbols_.contains(symbol) ? batch : sizes_.at(symbol);
                }
            }
        }
        return sized;
    }

    [[nodiscard]] std::vector<std::optional<std::size_t>> batch_axes() const {
        std::vector<std::optional<std::size_t>> axes;
        for (const DeclaredInput& input : inputs_) {
            const auto found = std::find_first_of(input.symbols.begin(), input.symbols.end(),
                                                  batch_symbols_.begin(), batch_symbols_.end());
            if (!input.is_weight && !input.fixed_value) {
                axes.push_back(found == input.symbols.end()
                                   ? std::nullopt
                                   : std::optional<std::size_t>(found - input.symbols.begin()));
            }
        }
        return axes;
    }

    /// The length of the first `--input` file's first axis, or 0.
    [[nodiscard]] std::int64_t entries_in_file() const {
        std::error_code error;  // a pipe can be read only once
        if (batch_symbols_.empty() || options_.input_files.empty() ||
            !std::filesystem::is_regular_file(options_.input_files[0], error)) {
            return 0;
        }
        const Shape held = read_npy_shape(options_.input_files[0]);
        return held.empty() ? 0 : held[0];
    }

    /// The last is for a model that declares a symbolic axis but was traced for one length.
    [[nodiscard]] Shape trial_batches() const {
        if (batch_symbols_.empty()) {
            return {};
        }
        Shape batches{7, 2, 64};
        constexpr std::int64_t longest = 4096;
        if (const std::int64_t entries = entries_in_file(); entries > 2 && entries <= longest) {
            batches.push_back(entries);
        }
        return batches;
    }

    /// One sample cannot show whether a layer works along the axis, so this builds several.
    [[nodiscard]] AxisTrial try_batch() const {
        for (const std::int64_t samples : trial_batches()) {
            try {
                return try_axis(translate(model_, sized_inputs(samples), options_.task),
                                batch_axes(), samples);
            } catch (const InputError&) {
                continue;  // it does not take that many; a fault of its own shows with one sample
            }
        }
        return {};
    }

    Graph graph_of_one_sample() {
        const AxisTrial trial = try_batch();
        std::optional<std::string> layer = trial.mixing_layer;
        if (!layer) {
            Translation single =
                translate(model_, sized_inputs(1), options_.task, trial.length_uses.squeezed_axes);
            // Converters write bounds such as 9,999 for "to the end".
            constexpr std::int64_t longest_cut = 8192;
            layer = layer_using_length(trial, single.length_uses,
                                       std::max(longest_cut, entries_in_file() - 1));
            if (!layer) {
                return std::move(single.graph);
            }
        }
        give_up_batch(*layer);
        return translate(model_, sized_inputs(1), options_.task).graph;
    }

    /// In a decoding step, the first input holds the token. A mask has an entry for each position,
    /// and any other single integer is the token's position. Returns whether there was either.
    bool fix_mask_and_position(const Graph& graph) {
        const std::vector<PastTensor> found = find_past_tensors(graph);
        if (found.empty()) {
            return false;
        }
        const std::int64_t past = graph.tensors[found[0].past].type.shape[2];
        const std::vector<DeclaredInput> sized = sized_inputs(1);
        bool is_changed = false;
        for (std::size_t index = 1; index < sized.size(); ++index) {
            const DeclaredInput& input = sized[index];
            const Value value{input.shape, input.type};
            const bool is_whole = value.is_integer() || input.type == bool_type;
            if (input.is_weight || input.name.find("type") != std::string::npos ||
                input.name == "input_ids") {
                continue;
            }
            if (value.size() == past + 1 && input.shape.back() == past + 1) {
                inputs_[index].fixed_value = is_whole ? 1 : 0;  // a float mask is added to scores
            } else if (value.size() == 1 && value.is_integer()) {
                inputs_[index].fixed_value = static_cast<double>(past);
            }
            is_changed = is_changed || inputs_[index].fixed_value;
        }
        return is_changed;
    }

    void give_up_batch(const std::string& layer) {
        const std::set<std::string> symbols = std::exchange(batch_symbols_, {});
        read_sizes_from_files();
        const std::string reason =
            fmt::format("node {} works along the first axis, {}, so that is not a batch",
                        in_quotes(layer), in_quotes(*symbols.begin()));
        for (const std::string& symbol : symbols) {
            if (is_named_batch(symbol) && sizes_.try_emplace(symbol, 1).second) {
                model_.warnings.push_back(fmt::format(
                    "{} of separate samples; its size is taken as 1, and --dim {}=N sets another",
                    reason, symbol));
            }
        }
        check_all_sized(reason);
        assumptions_.push_back("The model's " + reason + ".");
    }

    /// ONNX has no requires_grad, so from_torch lists such parameters, one on a line.
    void note_frozen_parameters(Graph& graph) const {
        for (const onnx::StringStringEntryProto& entry : model_.proto->metadata_props()) {
            if (entry.key() == "crosstile.frozen") {
                graph.frozen_parameters = split(entry.value(), '\n');
            }
        }
    }

    void add_notes(Graph& graph) const {
        std::vector<std::string> lines = assumptions_;
        if (const Shape& first = graph.tensors[graph.inputs[0]].type.shape;
            first[0] > 1 && first.size() > 1) {
            lines.push_back(fmt::format(
                "The model's first axis is fixed at {}, so one sample is a whole input of {}.",
                first[0], shape_text(first)));
        }
        graph.assumptions.insert(graph.assumptions.begin(), lines.begin(), lines.end());
        graph.warnings.insert(graph.warnings.begin(), model_.warnings.begin(),
                              model_.warnings.end());
        if (graph.warnings.empty() && multiplies_only_inputs(graph)) {
            graph.warnings.emplace_back(
                "no product of this model has stored weights, so all run on the digital cores; if "
                "some of its graph inputs are weights, export it with them as initialisers");
        }
        remove_repeats(graph.assumptions);
        remove_repeats(graph.warnings);
    }

    const ImportOptions& options_;
    ModelFile model_;
    std::vector<DeclaredInput> inputs_;
    std::map<std::string, std::int64_t> sizes_;
    std::set<std::string> batch_symbols_;
    std::vector<std::string> assumptions_;
};

}  // namespace
}  // namespace onnx_import

Graph load_onnx_workload(const std::filesystem::path& file, const ImportOptions& options) {
    return onnx_import::OnnxImporter(file, options).import();
}

}  // namespace crosstile
