#pragma once

#include <map>

#include "sim/network/graph/builder.h"

namespace crosstile {

/// A tree of conditions on a tensor and on what makes it. A pattern that stands in a tree twice
/// must meet the same tensor both times.
class Pattern {
public:
    using Condition = std::function<bool(const Graph&, const Node&)>;

    /// A wildcard.
    static Pattern any();
    /// The output of an operator with one of `names`, given as "a|b", or of any if empty. With
    /// `inputs`, the node's inputs must match them.
    static Pattern op(const std::string& names, std::vector<Pattern> inputs = {});
    /// The first that leads to a match.
    static Pattern either(std::vector<Pattern> choices);

    [[nodiscard]] Pattern where(Condition condition) const;
    [[nodiscard]] Pattern with_one_reader() const;
    /// Its two inputs may come in either order.
    [[nodiscard]] Pattern commuting() const;

private:
    friend class Rewriter;
    friend class Match;

    struct Parts {
        std::vector<std::string> names;
        std::vector<Pattern> children;
        std::vector<Condition> conditions;
        bool is_wildcard = false;
        bool is_choice = false;
        bool has_one_reader = false;
        bool commutes = false;
    };

    explicit Pattern(Parts parts) : parts_(std::make_shared<Parts>(std::move(parts))) {}

    std::shared_ptr<const Parts> parts_;
};

class Rewriter;

/// What a pattern's parts met.
class Match {
public:
    [[nodiscard]] bool has(const Pattern& part) const;
    [[nodiscard]] TensorId tensor(const Pattern& part) const;
    /// A copy, which stays valid while the rewrite adds nodes.
    [[nodiscard]] Node operator[](const Pattern& part) const;
    template <typename Op>
    [[nodiscard]] const Op& as(const Pattern& part) const {
        return static_cast<const Op&>(*(*this)[part].op);
    }

    Rewriter& rewriter;
    GraphBuilder& builder;
    std::vector<std::pair<const Pattern::Parts*, TensorId>> bound;
};

/// Gives a tensor of the same type to stand for the matched one, or nothing to leave it.
using Rewrite = std::function<std::optional<TensorId>(Match&)>;

/// One sweep over a graph, in time linear in its nodes.
class Rewriter {
public:
    explicit Rewriter(Graph& graph);

    /// Returns the number of rewrites. Nodes that lose their last reader are removed.
    std::int64_t sweep(const Pattern& pattern, const Rewrite& rewrite);

    /// Null for an input of the graph.
    [[nodiscard]] const Node* writer_of(TensorId tensor) const;
    [[nodiscard]] std::int64_t readers_of(TensorId tensor) const {
        return tensors_[tensor].readers;
    }
    [[nodiscard]] bool depends_on_weights(TensorId tensor) const {
        return tensors_[tensor].depends_on_weights;
    }

private:
    struct TensorFacts {
        std::optional<NodeId> writer;
        std::optional<TensorId> replacement;
        std::int64_t readers = 0;
        bool depends_on_weights = false;
    };
    using Rest = std::function<bool()>;

    bool matches(const Pattern& pattern, TensorId tensor, Match& match, const Rest& rest) const;
    bool inputs_match(const Pattern::Parts& parts, const std::vector<TensorId>& inputs,
                      std::size_t first, Match& match, const Rest& rest) const;
    void note_writer(NodeId node);
    void replace(TensorId old, TensorId replacement, LayerId heir);

    Graph& graph_;
    GraphBuilder builder_;
    std::vector<TensorFacts> tensors_;
};

inline std::int64_t rewrite_all(Graph& graph, const Pattern& pattern, const Rewrite& rewrite) {
    return Rewriter(graph).sweep(pattern, rewrite);
}

}  // namespace crosstile
