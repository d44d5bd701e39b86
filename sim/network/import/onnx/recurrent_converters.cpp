#include <algorithm>

#include "sim/io/text.h"
#include "sim/network/import/onnx/node.h"
#include "sim/network/ops/recurrent.h"

namespace crosstile::onnx_import {
namespace {

/// ONNX orders an LSTM's gates i, o, f, c and a GRU's z, r, h.
Value in_our_gate_order(Algebra& algebra, const Value& x, Cell cell) {
    const std::int64_t hidden = x.shape[0] / gates_of(cell);
    Shape rows;
    for (const std::int64_t gate :
         cell == Cell::lstm ? Shape{0, 2, 3, 1} : (cell == Cell::gru ? Shape{1, 0, 2} : Shape{0})) {
        const Shape own = counting(gate * hidden, (gate + 1) * hidden);
        rows.insert(rows.end(), own.begin(), own.end());
    }
    return algebra.select(x, 0, rows);
}

/// One entry along the first axis, without that axis.
Value entry_of(Algebra& algebra, const Value& x, std::int64_t index) {
    return algebra.reshape(algebra.slice(x, 0, index, index + 1),
                           Shape(x.shape.begin() + 1, x.shape.end()));
}

Weights recurrent_weights(const OnnxNode& node, Cell cell, std::int64_t direction, bool is_hidden) {
    Algebra& algebra = node.algebra;
    const Value matrix = entry_of(algebra, node[is_hidden ? 2 : 1], direction);
    Weights weights{algebra.parameter_of(in_our_gate_order(algebra, matrix, cell))};
    if (node.has(3)) {
        const Value biases =
            algebra.reshape(entry_of(algebra, node[3], direction), {2, matrix.shape[0]});
        weights.bias = algebra.parameter_of(
            in_our_gate_order(algebra, entry_of(algebra, biases, is_hidden ? 1 : 0), cell));
    }
    return weights;
}

void check_recurrent(const OnnxNode& node, Cell cell, std::int64_t steps) {
    require(node[1].rank() == 3 && node[2].rank() == 3 && node[1].shape[0] >= 1 &&
                node[1].shape[0] <= 2,
            "a recurrent layer with these shapes");
    require(!node.has(7), "an LSTM with peepholes");
    node.require_value("input_forget", 0);
    node.require_value("hidden_size", node[2].shape[2]);
    node.ignore({"activation_alpha", "activation_beta"});  // sigmoid and tanh take neither
    require(cell != Cell::gru || node.integer("linear_before_reset", 0) != 0,
            "a GRU with linear_before_reset=0");
    for (const std::int64_t length : node.has(4) ? node[4].integers() : Shape()) {
        require(length == steps, "sequence_lens shorter than the input");
    }
    const std::vector<std::string> usual = split(
        cell == Cell::lstm ? "sigmoid tanh tanh" : (cell == Cell::gru ? "sigmoid tanh" : "tanh"),
        ' ');
    const Attribute* listed = node.attribute("activations");
    const std::vector<std::string> given = listed != nullptr ? listed->texts : usual;
    for (std::size_t index = 0; index < given.size(); ++index) {
        require(lower_case(given[index]) == usual[index % usual.size()],
                "the recurrent activation " + in_quotes(given[index]));
    }
}

Outputs recurrent(const OnnxNode& node, Cell cell) {
    Algebra& algebra = node.algebra;
    const bool is_batch_first = node.integer("layout", 0) != 0;
    const Value sequences =
        algebra.transpose(node[0], is_batch_first ? Shape{0, 1, 2} : Shape{1, 0, 2});
    const std::int64_t steps = sequences.shape[1];
    check_recurrent(node, cell, steps);
    const std::string way = node.choice("direction", {"forward", "reverse", "bidirectional"});
    require((way == "bidirectional") == (node[1].shape[0] == 2),
            "direction=" + in_quotes(way) + " with the weights " + shape_text(node[1].shape));
    const std::int64_t hidden = node[2].shape[2];
    const bool emits_cell = node.is_used.size() > 2 && node.is_used[2];
    std::vector<std::size_t> states;
    for (const std::size_t input : {5U, 6U}) {
        const Numbers known = node.has(input) && node[input].constant && !node.lacks_values(input)
                                  ? node[input].numbers()
                                  : Numbers{1};
        if (node.has(input) &&
            std::any_of(known.begin(), known.end(), [](double number) { return number != 0; })) {
            states =
                cell == Cell::lstm ? std::vector<std::size_t>{5, 6} : std::vector<std::size_t>{5};
        }
    }
    std::vector<Value> all_steps;
    std::vector<Value> last_steps;
    for (std::int64_t direction = 0; direction < node[1].shape[0]; ++direction) {
        const Weights of_input = recurrent_weights(node, cell, direction, false);
        const Weights of_hidden = recurrent_weights(node, cell, direction, true);
        RecurrentOptions options{cell, direction == 1 || way == "reverse", emits_cell};
        std::vector<Value> results;
        for (std::int64_t sequence = 0; sequence < sequences.shape[0]; ++sequence) {
            options.initial_state.clear();
            for (const std::size_t input : states) {
                const Value given = node.has(input)
                                        ? entry_of(algebra,
                                                   entry_of(algebra, node[input],
                                                            is_batch_first ? sequence : direction),
                                                   is_batch_first ? direction : sequence)
                                        : algebra.expand(constant_of({}, {0}), {hidden});
                options.initial_state.push_back(algebra.tensor_of(given));
            }
            const TensorId result = add_recurrent(
                node.builder(), algebra.tensor_of(entry_of(algebra, sequences, sequence)), of_input,
                of_hidden, options);
            results.push_back(algebra.reshape(algebra.value_of(result), {steps, 1, 1, -1}));
        }
        all_steps.push_back(algebra.concat(results, 2));
        last_steps.push_back(
            entry_of(algebra, all_steps.back(), options.is_reversed ? 0 : steps - 1));
    }
    const Value last = algebra.transpose(algebra.concat(last_steps, 0),
                                         is_batch_first ? Shape{1, 0, 2} : Shape{0, 1, 2});
    return {algebra.transpose(algebra.slice(algebra.concat(all_steps, 1), 3, 0, hidden),
                              is_batch_first ? Shape{2, 0, 1, 3} : Shape{0, 1, 2, 3}),
            algebra.slice(last, 2, 0, hidden),
            algebra.slice(last, 2, hidden, emits_cell ? 2 * hidden : hidden)};
}

}  // namespace

void add_recurrent_converters(Converters& converters) {
    converters["LSTM"] = [](const OnnxNode& node) { return recurrent(node, Cell::lstm); };
    converters["GRU"] = [](const OnnxNode& node) { return recurrent(node, Cell::gru); };
    converters["RNN"] = [](const OnnxNode& node) { return recurrent(node, Cell::tanh); };
}

}  // namespace crosstile::onnx_import
