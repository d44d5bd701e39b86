#include "sim/network/graph/pattern.h"

#include <algorithm>

#include "sim/io/text.h"

namespace crosstile {

Pattern Pattern::any() { return Pattern({.is_wildcard = true}); }

Pattern Pattern::op(const std::string& names, std::vector<Pattern> inputs) {
    return Pattern(
        {names.empty() ? std::vector<std::string>() : split(names, '|'), std::move(inputs)});
}

Pattern Pattern::either(std::vector<Pattern> choices) {
    return Pattern({.children = std::move(choices), .is_choice = true});
}

Pattern Pattern::where(Condition condition) const {
    Parts parts = *parts_;
    parts.conditions.push_back(std::move(condition));
    return Pattern(std::move(parts));
}

Pattern Pattern::with_one_reader() const {
    Parts parts = *parts_;
    parts.has_one_reader = true;
    return Pattern(std::move(parts));
}

Pattern Pattern::commuting() const {
    Parts parts = *parts_;
    parts.commutes = true;
    return Pattern(std::move(parts));
}

bool Match::has(const Pattern& part) const {
    return std::any_of(bound.begin(), bound.end(),
                       [&](const auto& entry) { return entry.first == part.parts_.get(); });
}

TensorId Match::tensor(const Pattern& part) const {
    for (const auto& [parts, id] : bound) {
        if (parts == part.parts_.get()) {
            return id;
        }
    }
    throw std::logic_error("a rewrite asked for a part of its pattern that did not match");
}

Node Match::operator[](const Pattern& part) const { return *rewriter.writer_of(tensor(part)); }

Rewriter::Rewriter(Graph& graph) : graph_(graph), builder_(graph), tensors_(graph.tensors.size()) {
    for (const Node& node : graph.nodes) {
        for (const TensorId input : node.inputs) {
            ++tensors_[input].readers;
        }
    }
    for (const TensorId output : graph.outputs) {
        ++tensors_[output].readers;
    }
}

const Node* Rewriter::writer_of(TensorId tensor) const {
    const std::optional<NodeId> writer = tensors_[tensor].writer;
    return writer ? &graph_.nodes[*writer] : nullptr;
}

// `rest` matches what follows, so that a later failure can try an earlier choice again.
bool Rewriter::matches(const Pattern& pattern, TensorId tensor, Match& match,
                       const Rest& rest) const {
    const Pattern::Parts& parts = *pattern.parts_;
    if (match.has(pattern)) {
        return match.tensor(pattern) == tensor && rest();
    }
    const Node* node = writer_of(tensor);
    const auto holds = [&](const Pattern::Condition& condition) {
        return node != nullptr && condition(graph_, *node);
    };
    if ((!parts.is_wildcard && !parts.is_choice && node == nullptr) ||
        (!parts.names.empty() &&
         std::count(parts.names.begin(), parts.names.end(), node->op->name()) == 0) ||
        (parts.has_one_reader && tensors_[tensor].readers != 1) ||
        !std::all_of(parts.conditions.begin(), parts.conditions.end(), holds)) {
        return false;
    }
    match.bound.emplace_back(&parts, tensor);
    bool is_found = false;
    if (parts.is_choice) {
        is_found = std::any_of(
            parts.children.begin(), parts.children.end(),
            [&](const Pattern& choice) { return matches(choice, tensor, match, rest); });
    } else if (parts.children.empty()) {
        is_found = rest();
    } else if (parts.children.size() == node->inputs.size()) {
        is_found =
            inputs_match(parts, node->inputs, 0, match, rest) ||
            (parts.commutes &&
             inputs_match(parts, {node->inputs.rbegin(), node->inputs.rend()}, 0, match, rest));
    }
    if (!is_found) {
        match.bound.pop_back();
    }
    return is_found;
}

bool Rewriter::inputs_match(const Pattern::Parts& parts, const std::vector<TensorId>& inputs,
                            std::size_t first, Match& match, const Rest& rest) const {
    return first == inputs.size() ? rest()
                                  : matches(parts.children[first], inputs[first], match, [&] {
                                        return inputs_match(parts, inputs, first + 1, match, rest);
                                    });
}

void Rewriter::note_writer(NodeId id) {
    const Node& node = graph_.nodes[id];
    tensors_.resize(graph_.tensors.size());
    tensors_[node.output].writer = id;
    tensors_[node.output].depends_on_weights =
        std::any_of(node.inputs.begin(), node.inputs.end(),
                    [&](TensorId input) { return tensors_[input].depends_on_weights; }) ||
        std::any_of(node.parameters.begin(), node.parameters.end(),
                    [&](ParameterId parameter) { return graph_.parameters[parameter].trainable; });
}

void Rewriter::replace(TensorId old, TensorId replacement, LayerId heir) {
    if (graph_.tensors[old].type != graph_.tensors[replacement].type) {
        throw std::logic_error("a rewrite changed the type of " + graph_.tensors[old].name);
    }
    tensors_[old].replacement = replacement;
    tensors_[replacement].readers += std::exchange(tensors_[old].readers, 0);
    for (std::vector<TensorId> unread{old}; !unread.empty();) {
        const std::optional<NodeId> writer =
            std::exchange(tensors_[unread.back()].writer, std::nullopt);
        unread.pop_back();
        if (!writer) {
            continue;
        }
        Node& node = graph_.nodes[*writer];
        graph_.layers[node.layer].folded_into = heir;
        for (const TensorId input : node.inputs) {
            if (--tensors_[input].readers == 0) {
                unread.push_back(input);
            }
        }
        node.op = nullptr;
    }
}

std::int64_t Rewriter::sweep(const Pattern& pattern, const Rewrite& rewrite) {
    const auto follow = [&](TensorId& tensor) {
        tensor = tensors_[tensor].replacement.value_or(tensor);
    };
    std::int64_t rewrites = 0;
    for (Node& next : std::exchange(graph_.nodes, {})) {
        std::for_each(next.inputs.begin(), next.inputs.end(), follow);
        const TensorId output = next.output;
        builder_.resume_layer(next.layer);
        graph_.nodes.push_back(std::move(next));
        const NodeId root = graph_.nodes.size() - 1;
        note_writer(root);
        Match match{*this, builder_};
        const auto replacement =
            matches(pattern, output, match, [] { return true; }) ? rewrite(match) : std::nullopt;
        if (!replacement) {
            graph_.nodes.resize(root + 1);
            continue;
        }
        for (NodeId added = root + 1; added < graph_.nodes.size(); ++added) {
            note_writer(added);
            for (const TensorId input : graph_.nodes[added].inputs) {
                ++tensors_[input].readers;
            }
        }
        const Node* heir = writer_of(*replacement);
        replace(output, *replacement, (heir == nullptr ? graph_.nodes[root] : *heir).layer);
        ++rewrites;
    }
    std::for_each(graph_.outputs.begin(), graph_.outputs.end(), follow);
    std::erase_if(graph_.nodes, [](const Node& node) { return node.op == nullptr; });
    for (const Node& node : graph_.nodes) {
        graph_.layers[node.layer].folded_into.reset();
    }
    return rewrites;
}

}  // namespace crosstile
