#include "sim/network/graph/pattern.h"

#include <boost/test/unit_test.hpp>
#include <random>

#include "sim/network/ops/activation.h"
#include "sim/network/ops/elementwise.h"
#include "sim/network/passes/weight_coding.h"

namespace crosstile::test {
namespace {

/// multiply(tanh(gated), sigmoid(relu(x))), where `gated` is that relu, or x itself.
Graph gated_graph(bool shares_relu) {
    Graph graph;
    GraphBuilder builder(graph);
    builder.begin_layer("all", "test", {});
    const TensorId x = builder.add_input("x", {{4}});
    const TensorId relu = add_activation(builder, x, "relu");
    const TensorId tanh = add_activation(builder, shares_relu ? relu : x, "tanh");
    graph.outputs = {add_elementwise(
        builder, "multiply",
        {Operand::tensor(tanh), Operand::tensor(add_activation(builder, relu, "sigmoid"))})};
    return graph;
}

/// Replaces each match by exp of `kept`, and lists the operators that are left.
std::string rewritten(Graph graph, const Pattern& pattern, const Pattern& kept) {
    rewrite_all(graph, pattern, [&](Match& match) {
        return add_activation(match.builder, match.tensor(kept), "exp");
    });
    std::string names;
    for (const Node& node : graph.nodes) {
        names.append(node.op->name()).append(" ");
    }
    BOOST_TEST(graph.outputs[0] == graph.nodes.back().output);
    return names;
}

constexpr const char* untouched = "relu tanh sigmoid multiply ";

}  // namespace

BOOST_AUTO_TEST_CASE(a_wildcard_that_stands_twice_must_meet_one_tensor) {
    const Pattern x = Pattern::any();
    const Pattern product =
        Pattern::op("multiply", {Pattern::op("tanh", {x}), Pattern::op("sigmoid|erf", {x})});
    BOOST_TEST(rewritten(gated_graph(true), product, x) == "relu exp ");
    BOOST_TEST(rewritten(gated_graph(false), product, x) == untouched);
}

BOOST_AUTO_TEST_CASE(inputs_swap_only_where_the_pattern_commutes) {
    const Pattern x = Pattern::any();
    const Pattern product = Pattern::op("multiply", {Pattern::op("sigmoid"), x});
    BOOST_TEST(rewritten(gated_graph(false), product, x) == untouched);
    BOOST_TEST(rewritten(gated_graph(false), product.commuting(), x) == "tanh exp ");
}

BOOST_AUTO_TEST_CASE(a_later_failure_goes_back_to_an_earlier_choice) {
    const Pattern x = Pattern::any();
    const Pattern gate = Pattern::op("sigmoid", {Pattern::either({x, Pattern::op("relu", {x})})});
    BOOST_TEST(rewritten(gated_graph(false),
                         Pattern::op("multiply", {gate, Pattern::op("tanh", {x})}).commuting(),
                         x) == "exp ");
}

BOOST_AUTO_TEST_CASE(a_second_reader_stops_a_pattern_that_wants_one) {
    const Pattern x = Pattern::any();
    const Pattern gate = Pattern::op("sigmoid", {Pattern::op("relu", {x}).with_one_reader()});
    BOOST_TEST(rewritten(gated_graph(true), gate, x) == untouched);
    BOOST_TEST(rewritten(gated_graph(false), gate, x) == "tanh exp multiply ");
}

BOOST_AUTO_TEST_CASE(encoded_weights_decode_to_their_codes_and_are_never_longer) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    for (std::int64_t bits = 2; bits <= 16; ++bits) {
        for (const std::size_t count : {1U, 7U, 5000U}) {
            for (const unsigned sparseness : {1U, 20U}) {
                std::vector<float> weights(count);
                std::generate(weights.begin(), weights.end(),
                              [&] { return random() % sparseness == 0 ? normal(random) : 0.0F; });
                const auto codes = weight_codes(weights, bits);
                const auto encoded = encode_weights(codes, bits);
                BOOST_TEST_REQUIRE((decode_weights(encoded, count, bits) == codes));
                BOOST_TEST(encoded.size() * (count == 5000 && sparseness > 1 ? 2 : 1) <=
                           (count * static_cast<std::size_t>(bits) + 7) / 8);
            }
        }
    }
    BOOST_TEST(weight_codes({0.5F, -1.0F, 0.1F}, 4) == (std::vector<std::int16_t>{4, -7, 1}),
               boost::test_tools::per_element());
}

}  // namespace crosstile::test
