#include <boost/test/unit_test.hpp>

#include "tests/support/simulate.h"

namespace crosstile::test {
namespace {

void check_workload_refused(const std::string& layers, const Words& parts) {
    const ScratchFolder folder;
    check_refusal(
        run_simulate("ideal", folder.write("net.yaml", "input: [3, 8, 8]\nlayers:\n" + layers)),
        parts);
}

std::string output_shape(const std::string& input, const std::string& layer) {
    return simulate_text("ideal", "input: " + input + "\nlayers: [" + layer +
                                      "]")["layers"][0]["output_shape"]
        .dump();
}

}  // namespace

BOOST_AUTO_TEST_CASE(shapes_follow_pytorch) {
    BOOST_TEST(
        output_shape("[3, 224, 224]", "{type: conv2d, out_channels: 8, kernel: 7, stride: 2}") ==
        "[8,109,109]");
    BOOST_TEST(output_shape("[4, 50]",
                            "{type: conv1d, out_channels: 6, kernel: 3, dilation: 4, groups: 2}") ==
               "[6,42]");
    BOOST_TEST(
        output_shape("[3, 5, 7]",
                     "{type: Conv2d, out_channels: 2, kernel_size: [2, 4], padding: same}") ==
        "[2,5,7]");
    BOOST_TEST(output_shape("[3, 5, 5]",
                            "{type: conv_transpose2d, out_channels: 2, kernel: 3, stride: 2, "
                            "padding: 1, output_padding: 1}") == "[2,10,10]");
    BOOST_TEST(
        output_shape("[3, 8, 8]", "{type: maxpool2d, kernel: 3, stride: 2, ceil_mode: true}") ==
        "[3,4,4]");
    BOOST_TEST(
        output_shape("[9, 4]",
                     "{type: gru, hidden_size: 5, bidirectional: true, return_sequences: false}") ==
        "[10]");
    BOOST_TEST(output_shape("[2, 3, 4]", "{type: reshape, shape: [-1, 2]}") == "[12,2]");
}

BOOST_AUTO_TEST_CASE(blocks_repeat_under_numbered_names) {
    const auto report =
        simulate_text("ideal",
                      "input: [4]\nblocks:\n  residual:\n    parameters: {width: 6}\n    layers:\n"
                      "      - {name: up, type: linear, out_features: $width}\n      - {name: "
                      "down, type: linear, out_features: 4}\n"
                      "      - {name: sum, type: add, inputs: [down, input]}\n"
                      "layers:\n  - {name: body, type: residual, repeat: 2, first: 1, width: 5}\n  "
                      "- {name: head, type: residual}\n");
    BOOST_TEST(field(layer_named(report, "body.2.up"), "weights") == 20);
    BOOST_TEST(field(layer_named(report, "head.down"), "weights") == 24);
    BOOST_TEST(report["layers"].size() == 9U);
}

BOOST_AUTO_TEST_CASE(bad_workloads_are_refused_with_their_place_and_cause) {
    check_workload_refused("  - {name: c, type: conv2}",
                           {"net.yaml:3", "\"c\"", "did you mean \"conv"});
    check_workload_refused("  - {name: c, type: conv2d, out_channels: 4, kernel: 3, strid: 2}",
                           {"strid", "did you mean \"stride\""});
    check_workload_refused("  - {name: c, type: conv2d, out_chanels: 4, kernel: 3}",
                           {"did you mean \"out_channels\""});
    check_workload_refused("  - {name: c, type: conv2d, out_channels: 4, kernel: 9}",
                           {"larger than the input"});
    check_workload_refused("  - {name: c, type: conv2d, out_channels: 4, kernel: 1, groups: 2}",
                           {"groups"});
    check_workload_refused(
        "  - {name: c, type: conv2d, out_channels: 4, kernel: 1}\n  - {name: s, type: add, inputs: "
        "[c, input]}",
        {"net.yaml:4", "\"s\"", "[4, 8, 8]", "[3, 8, 8]"});
    check_workload_refused("  - {name: first, type: relu}\n  - {type: relu, inputs: [frist]}",
                           {"net.yaml:4", "did you mean \"first\""});
    check_workload_refused("  - {name: a, type: relu, inputs: [b]}\n  - {name: b, type: relu}",
                           {"cycle", "a needs b needs a"});
    check_workload_refused("  - {name: a, type: relu}\n  - {name: a, type: relu}",
                           {"net.yaml:4", "taken by line 3"});
    check_workload_refused("  - {type: linear, out_features: 2, weight: w.npy}", {"w.npy"});
    check_workload_refused("  - {type: linear, out_features: 2000000000}", {"limit"});
    check_workload_refused("  - {type: reduce_precision, precision: 2.5}",
                           {"precision", "whole number"});
    check_workload_refused("  - {type: reduce_precision, precision: 0}", {"precision", "from 1"});
    check_workload_refused("  - {repeat: 90000, layers: [{repeat: 90000, type: relu}]}", {"limit"});
}

}  // namespace crosstile::test
