#include "sim/network/import/layer_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Where a list of layers stands.
struct Scope {
    std::vector<std::string> prefixes{""};  ///< Outermost first.
    std::string input;
    std::map<std::string, Yaml::Pointer> arguments;
    std::string placement;
};

/// A name as written, which is looked up from the innermost block outwards.
struct Reference {
    std::vector<std::string> candidates;
    std::string written;
    Origin origin;
};

Yaml::Pointer substituted(const Yaml::Pointer& value, const Scope& scope) {
    if (value->kind == Yaml::Kind::list) {
        auto list = std::make_shared<Yaml>(*value);
        for (Yaml::Pointer& item : list->items) {
            item = substituted(item, scope);
        }
        return list;
    }
    if (!value->text.starts_with('$')) {
        return value;
    }
    const auto argument = scope.arguments.find(lower_case(value->text.substr(1)));
    if (argument == scope.arguments.end()) {
        throw InputError(value->origin, value->describe() + " is not a parameter of this block");
    }
    return argument->second;
}

/// A layer's or block's keys. Each is taken once, and what is left belongs to its type.
class Keys {
public:
    Keys(const Yaml& map, const Scope& scope) {
        if (map.kind != Yaml::Kind::map) {
            throw InputError(map.origin, "expected a layer such as {name: fc, type: linear}, got " +
                                             map.describe());
        }
        for (const Yaml::Entry& entry : map.entries) {
            left.push_back({lower_case(entry.key), entry.origin, substituted(entry.value, scope)});
        }
    }

    Yaml::Pointer take(const std::string& key) {
        const auto found = std::find_if(left.begin(), left.end(),
                                        [&](const Yaml::Entry& entry) { return entry.key == key; });
        if (found == left.end()) {
            return nullptr;
        }
        Yaml::Pointer value = found->value;
        left.erase(found);
        return value;
    }

    std::string take_text(const std::string& key) {
        const Yaml::Pointer value = take(key);
        if (value && (value->kind != Yaml::Kind::scalar || value->text.empty())) {
            throw InputError(value->origin,
                             fmt::format("{}: expected a name, got {}", key, value->describe()));
        }
        return value ? value->text : "";
    }

    std::optional<std::int64_t> take_count(const std::string& key, std::int64_t lowest) {
        const Yaml::Pointer value = take(key);
        const auto count = value ? parse_integer(value->text) : std::nullopt;
        if (value &&
            (!count || *count < lowest || *count > static_cast<std::int64_t>(limits::layers))) {
            throw InputError(value->origin,
                             fmt::format("{}: expected a whole number from {} to {}, got {}", key,
                                         lowest, limits::layers, value->describe()));
        }
        return count;
    }

    std::vector<Yaml::Entry> left;
};

class Expander {
public:
    Expander(const Yaml& root, const std::vector<std::string>& input_names)
        : blocks_(root.find("blocks")) {
        for (const std::string& name : input_names) {
            meanings_[name] = {{name}};
        }
        const Yaml* layers = root.find("layers");
        const std::string last = expand_list(
            layers == nullptr ? Yaml{.origin = root.origin} : *layers, {.input = input_names[0]});
        const Yaml* outputs = root.find("outputs");
        outputs_ = outputs == nullptr ? std::vector<Reference>{{{last}}} : references(*outputs, {});
        has_named_outputs_ = outputs != nullptr;
    }

    LayerList finish() {
        LayerList list;
        std::set<std::string> read;
        for (std::size_t index = 0; index < layers_.size(); ++index) {
            for (const Reference& reference : inputs_[index]) {
                read.insert(layers_[index].inputs.emplace_back(resolve(reference)));
            }
            layers_[index].shares =
                shares_[index].candidates.empty() ? "" : resolve(shares_[index]);
        }
        for (const Reference& reference : outputs_) {
            read.insert(list.outputs.emplace_back(resolve(reference)));
        }
        for (const LayerEntry& layer : layers_) {
            if (!has_named_outputs_ && !read.contains(layer.name)) {
                list.outputs.push_back(layer.name);
            }
        }
        list.layers = in_order();
        return list;
    }

private:
    static std::vector<Reference> references(const Yaml& names, const Scope& scope) {
        std::vector<Reference> all;
        for (const Yaml::Pointer& item : names.kind == Yaml::Kind::list
                                             ? names.items
                                             : std::vector{std::make_shared<const Yaml>(names)}) {
            if (item->kind != Yaml::Kind::scalar) {
                throw InputError(names.origin, "expected a layer's name, got " + item->describe());
            }
            Reference& reference = all.emplace_back(Reference{{}, item->text, item->origin});
            if (item->text == "input" && scope.prefixes.size() > 1) {
                reference.candidates.push_back(scope.prefixes.back() + "input");
            }
            std::transform(scope.prefixes.rbegin(), scope.prefixes.rend(),
                           std::back_inserter(reference.candidates),
                           [&](const std::string& prefix) { return prefix + item->text; });
        }
        if (all.empty()) {
            throw InputError(names.origin, "expected the name of at least one layer");
        }
        return all;
    }

    void define(const std::string& name, Reference meaning, const Origin& origin) {
        meaning.origin = origin;
        const auto [known, is_new] = meanings_.emplace(name, meaning);
        if (!is_new) {
            throw InputError(origin,
                             fmt::format("the name {} is taken{}", in_quotes(name),
                                         known->second.origin.line > 0
                                             ? fmt::format(" by line {}", known->second.origin.line)
                                             : " by an input"));
        }
        if (meanings_.size() > 3 * limits::layers || layers_.size() >= limits::layers ||
            name.size() > 1000) {
            throw InputError(
                origin, fmt::format("more than the limit of {} layers, or of 1000 bytes in a name",
                                    limits::layers));
        }
    }

    /// Returns the name of the list's result.
    std::string expand_list(const Yaml& list, const Scope& scope) {
        if (list.kind != Yaml::Kind::list || list.items.empty()) {
            throw InputError(list.origin, "layers: expected a list of at least one layer, got " +
                                              list.describe());
        }
        if (scope.prefixes.size() > limits::yaml_depth) {
            throw InputError(
                list.origin,
                fmt::format("blocks hold themselves, or nest deeper than the limit of {}",
                            limits::yaml_depth));
        }
        std::string above = scope.input;
        for (const Yaml::Pointer& item : list.items) {
            Keys keys(*item, scope);
            const std::string type = keys.take_text("type");
            std::string name = keys.take_text("name");
            name = scope.prefixes.back() + (name.empty()
                                                ? fmt::format("{}{}", type.empty() ? "block" : type,
                                                              &item - list.items.data())
                                                : name);
            const Yaml::Pointer named = keys.take("inputs");
            std::vector<Reference> inputs =
                named ? references(*named, scope) : std::vector<Reference>{{{above}}};
            const auto repeats = keys.take_count("repeat", 1);
            const std::int64_t first = repeats ? keys.take_count("first", 0).value_or(0) : 0;
            for (std::int64_t index = first; index < first + repeats.value_or(1); ++index) {
                above = repeats ? fmt::format("{}.{}", name, index) : name;
                expand_one({above, type, item->origin}, inputs, keys, scope);
                inputs[0] = {{above}};
            }
            if (repeats) {
                define(name, {{above}}, item->origin);
            }
        }
        return above;
    }

    void expand_one(LayerEntry layer, const std::vector<Reference>& inputs, Keys keys,
                    const Scope& scope) {
        const Yaml* block = blocks_ == nullptr ? nullptr : blocks_->find(lower_case(layer.type));
        const Yaml::Pointer own_layers =
            layer.type.empty() || layer.type == "block" ? keys.take("layers") : nullptr;
        std::string placement = keys.take_text("placement");
        placement = placement.empty() ? scope.placement : placement;
        if (block == nullptr && !own_layers) {
            const Yaml::Pointer shares = keys.take("shares");
            define(layer.name, {{layer.name}}, layer.origin);
            layer.fields = keys.left;
            if (!placement.empty()) {
                layer.fields.push_back(
                    {"placement", layer.origin,
                     std::make_shared<Yaml>(Yaml{Yaml::Kind::scalar, layer.origin, placement})});
            }
            layers_.push_back(std::move(layer));
            inputs_.push_back(inputs);
            shares_.push_back(shares ? references(*shares, scope)[0] : Reference());
            return;
        }
        if (inputs.size() > 1) {
            throw InputError(layer.origin,
                             "inputs: a block takes one input; its layers can name others");
        }
        Scope inner{scope.prefixes, layer.name + ".input",
                    block == nullptr ? scope.arguments : arguments_of(*block, keys, layer),
                    placement};
        if (!keys.left.empty()) {
            throw InputError(keys.left[0].origin,
                             fmt::format("{}: unknown key {} for this block", printable(layer.name),
                                         in_quotes(keys.left[0].key)));
        }
        inner.prefixes.push_back(layer.name + ".");
        define(inner.input, inputs[0], layer.origin);
        const Yaml* list = block == nullptr ? own_layers.get() : block->find("layers");
        define(layer.name, {{expand_list(list == nullptr ? *block : *list, inner)}}, layer.origin);
    }

    static std::map<std::string, Yaml::Pointer> arguments_of(const Yaml& block, Keys& keys,
                                                             const LayerEntry& use) {
        for (const Yaml::Entry& entry : block.entries) {
            if (lower_case(entry.key) != "parameters" && lower_case(entry.key) != "layers") {
                throw InputError(entry.origin, "unknown key " + in_quotes(entry.key) +
                                                   " of a block" +
                                                   suggestion(entry.key, {"parameters", "layers"}));
            }
        }
        std::map<std::string, Yaml::Pointer> arguments;
        const Yaml* parameters = block.find("parameters");
        for (const Yaml::Entry& entry :
             parameters == nullptr ? std::vector<Yaml::Entry>() : parameters->entries) {
            const Yaml::Pointer given = keys.take(lower_case(entry.key));
            if (!given && entry.value->kind == Yaml::Kind::null) {
                throw InputError(use.origin,
                                 fmt::format("{}: the block {} needs {}", printable(use.name),
                                             in_quotes(use.type), in_quotes(entry.key)));
            }
            arguments[lower_case(entry.key)] = given ? given : entry.value;
        }
        return arguments;
    }

    /// Follows blocks' names to a layer or an input.
    std::string resolve(const Reference& start) const {
        const Reference* reference = &start;
        for (std::size_t hops = 0; hops <= meanings_.size(); ++hops) {
            const auto name =
                std::find_if(reference->candidates.begin(), reference->candidates.end(),
                             [&](const std::string& each) { return meanings_.contains(each); });
            if (name == reference->candidates.end()) {
                std::vector<std::string> known;
                for (const auto& entry : meanings_) {
                    known.push_back(entry.first);
                }
                std::sort(known.begin(), known.end());
                throw InputError(reference->origin,
                                 "no layer is named " + in_quotes(reference->written) +
                                     suggestion(reference->candidates[0], known));
            }
            reference = &meanings_.at(*name);
            if (reference->written.empty() && reference->candidates[0] == *name) {
                return *name;
            }
        }
        throw InputError(start.origin,
                         "the name " + in_quotes(start.written) + " leads round a cycle of blocks");
    }

    /// A depth-first walk with its own stack, since a network may be deeper than the thread's.
    std::vector<LayerEntry> in_order() const {
        std::unordered_map<std::string, const LayerEntry*> waiting;
        for (const LayerEntry& layer : layers_) {
            waiting[layer.name] = &layer;
        }
        std::vector<LayerEntry> ordered;
        std::set<const LayerEntry*> on_path;
        for (const LayerEntry& start : layers_) {
            for (std::vector<const LayerEntry*> path{&start};
                 !path.empty() && waiting.contains(start.name);) {
                const LayerEntry& layer = *path.back();
                on_path.insert(&layer);
                const auto input =
                    std::find_if(layer.inputs.begin(), layer.inputs.end(),
                                 [&](const std::string& name) { return waiting.contains(name); });
                const auto needed =
                    waiting.find(input == layer.inputs.end() ? layer.shares : *input);
                if (needed == waiting.end()) {
                    ordered.push_back(layer);
                    waiting.erase(layer.name);
                    path.pop_back();
                } else if (on_path.contains(needed->second)) {
                    refuse_cycle(path, needed->second);
                } else {
                    path.push_back(needed->second);
                }
            }
        }
        return ordered;
    }

    [[noreturn]] static void refuse_cycle(const std::vector<const LayerEntry*>& path,
                                          const LayerEntry* again) {
        std::vector<std::string> names;
        for (auto layer = std::find(path.begin(), path.end(), again);
             layer != path.end() && names.size() < 20; ++layer) {
            names.push_back(printable((*layer)->name));
        }
        throw InputError(again->origin, fmt::format("the layers form a cycle: {} needs {}",
                                                    joined(names, " needs "), names[0]));
    }

    const Yaml* blocks_;
    std::vector<LayerEntry> layers_;
    std::vector<std::vector<Reference>> inputs_;
    std::vector<Reference> shares_;
    std::vector<Reference> outputs_;
    bool has_named_outputs_ = false;
    std::unordered_map<std::string, Reference> meanings_;
};

}  // namespace

LayerList list_layers(const Yaml& root, const std::vector<std::string>& input_names) {
    return Expander(root, input_names).finish();
}

}  // namespace crosstile
