#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <map>

#include "tests/support/random_network.h"
#include "tests/support/simulate.h"

namespace crosstile::test {
namespace {

using Expected = std::map<std::string, double>;

void check_totals(const nlohmann::json& report, const Expected& expected) {
    for (const auto& [name, value] : expected) {
        BOOST_TEST(total(report, name) == value, name << " is "
                                                      << fmt::format("{}", total(report, name))
                                                      << ", not " << fmt::format("{}", value));
    }
}

void check_layers(const std::string& input, const std::string& layers, const Expected& expected,
                  const Words& options = {}) {
    BOOST_TEST_CONTEXT(layers) {
        check_totals(
            simulate_text("ideal", fmt::format("{}\nlayers: [{}]", input, layers), options),
            expected);
    }
}

/// The definitions of docs/counts.md as closed formulas.
Expected closed_counts(const RandomNetwork& network, std::int64_t tile_rows,
                       std::int64_t tile_columns, std::int64_t samples) {
    Expected sums;
    const auto add = [&](const std::string& name, std::int64_t value) {
        sums[name] += static_cast<double>(value);
    };
    for (const RandomNetwork::Matrix& matrix : network.matrices) {
        const std::int64_t row_parts = (matrix.rows + tile_rows - 1) / tile_rows;
        const std::int64_t column_parts = (matrix.columns + tile_columns - 1) / tile_columns;
        const std::int64_t uses = matrix.groups * matrix.vectors * samples;
        const std::int64_t back = matrix.sends_gradient ? uses : 0;
        const std::int64_t r = matrix.rows * column_parts;
        const std::int64_t c = matrix.columns * row_parts;
        add("weights", matrix.groups * matrix.rows * matrix.columns);
        for (const char* name : {"tiles", "optimizer_tiles"}) {
            add(name, matrix.groups * row_parts * column_parts);
        }
        for (const char* name : {"forward.matvecs", "update.rank_one_updates",
                                 "update.transfer_matvecs", "update.transfer_updates"}) {
            add(name, uses * row_parts * column_parts);
        }
        add("forward.analog_macs", uses * matrix.rows * matrix.columns);
        add("forward.dac_conversions", uses * r);
        add("forward.adc_conversions", uses * c);
        add("forward.noise_management_ops", uses * (2 * r + c));
        add("forward.bound_management_ops", uses * c);
        add("backward.matvecs", back * row_parts * column_parts);
        add("backward.analog_macs", back * matrix.rows * matrix.columns);
        add("backward.dac_conversions", back * c);
        add("backward.adc_conversions", back * r);
        add("backward.noise_management_ops", back * (2 * c + r));
        add("update.optimizer_ops", uses * (r + c + 2 * c));
        add("update.adc_conversions", uses * c);
    }
    return sums;
}

void check_sums(const nlohmann::json& report) {
    double dynamic = 0;
    for (const char* phase : {"forward", "backward", "update"}) {
        for (const auto& [name, value] : report["total"][phase].items()) {
            double sum = 0;
            for (const auto& layer : report["layers"]) {
                sum += layer[phase][name].get<double>();
                BOOST_TEST_REQUIRE(layer[phase]["stall_s"].get<double>() >= -1e-18);
            }
            if (!name.ends_with("_s")) {
                BOOST_TEST(sum == value.get<double>(), boost::test_tools::tolerance(1e-9));
            }
        }
        dynamic += field(report["total"][phase], "energy_j");
        BOOST_TEST(field(report["total"][phase], "busy_s") <= total(report, "latency_s") * 3);
    }
    BOOST_TEST(dynamic + total(report, "energy_by_component_j.static") == total(report, "energy_j"),
               boost::test_tools::tolerance(1e-9));
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_mlp_has_the_worked_counts) {
    check_totals(simulate("tiki_taka", "mlp", {"assume.retry_rate=0"}),
                 {{"weights", 234'752},
                  {"tiles", 4},
                  {"optimizer_tiles", 4},
                  {"forward.analog_macs", 15'024'128},
                  {"forward.matvecs", 256},
                  {"backward.matvecs", 128},
                  {"update.rank_one_updates", 256},
                  {"forward.dac_conversions", 74'752},
                  {"forward.adc_conversions", 41'600},
                  {"update.transfer_matvecs", 4},
                  {"update.transfer_updates", 4}});
    check_totals(simulate("ttv2", "mlp"),
                 {{"update.transfer_matvecs", 256}, {"update.optimizer_ops", 74'752 + 3 * 41'600}});
    check_totals(simulate("agad", "mlp"),
                 {{"update.transfer_matvecs", 256}, {"update.optimizer_ops", 74'752 + 7 * 41'600}});
    check_totals(simulate("mixed_precision", "mlp"),
                 {{"update.digital_macs", 15'024'128},
                  {"update.rank_one_updates", 0},
                  {"optimizer_tiles", 0},
                  {"update.optimizer_ops", 234'752},
                  {"update.transfer_updates", 2 * 256 + 128 + 10}});
    const auto sgd =
        simulate("analog_sgd", "mlp", {"assume.retry_rate=0.25", "assume.pulse_density=0.01"});
    check_totals(sgd, {{"forward.retry_matvecs", 64},
                       {"optimizer_tiles", 0},
                       {"forward.dac_conversions", 74'752 * 1.25},
                       {"forward.bound_management_ops", 41'600 * 1.25 + 74'752 * 0.25}});
    BOOST_TEST(std::abs(total(sgd, "update.pulses") - 150'241) <= 4);
}

BOOST_AUTO_TEST_CASE(the_resnets_have_the_worked_counts, *boost::unit_test::label("slow")) {
    check_totals(simulate("tiki_taka", "resnet", {"assume.retry_rate=0"}),
                 {{"weights", 11'678'912},
                  {"tiles", 75},
                  {"optimizer_tiles", 75},
                  {"forward.analog_macs", 1'814'073'344},
                  {"forward.matvecs", 52'383},
                  {"backward.matvecs", 39'839},
                  {"update.rank_one_updates", 52'383},
                  {"forward.dac_conversions", 14'690'048},
                  {"forward.adc_conversions", 5'394'920},
                  {"update.transfer_matvecs", 75}});
    check_totals(simulate("ttv2", "resnet"), {{"update.transfer_matvecs", 52'383}});
    check_totals(simulate("mixed_precision", "resnet"), {{"update.digital_macs", 1'814'073'344}});
    check_totals(simulate("ideal", "resnet50", {"--batch", "2"}),
                 {{"weights", 25'502'912}, {"forward.analog_macs", 2 * 4'089'184'256.0}});
    for (const auto& [size, tiles, matvecs] : {std::tuple{128, 1576, 314'512},
                                               {256, 422, 128'804},
                                               {512, 155, 86'591},
                                               {1024, 89, 67'769}}) {
        check_totals(
            simulate("ideal", "resnet50",
                     {fmt::format("tile.rows={}", size), fmt::format("tile.columns={}", size)}),
            {{"tiles", tiles}, {"forward.matvecs", matvecs}});
    }
}

BOOST_AUTO_TEST_CASE(layers_that_other_tools_miscount) {
    check_layers("input: [3, 2, 2]",
                 "{type: conv_transpose2d, out_channels: 1, kernel: 2, stride: 2}",
                 {{"forward.analog_macs", 48}});
    check_layers("inputs: {a: [2, 3], b: [4, 3, 5]}", "{type: matmul, inputs: [a, b]}",
                 {{"forward.digital_macs", 120}, {"tiles", 0}});
    check_layers("inputs: {a: [8, 16], b: [16]}", "{type: matmul, inputs: [a, b]}",
                 {{"forward.digital_macs", 128}});
    check_layers("inputs: {a: [12, 256, 64], b: [12, 64, 256]}", "{type: matmul, inputs: [a, b]}",
                 {{"forward.digital_macs", 50'331'648}, {"weights", 0}});
    check_layers("input: [100, 64]", "{type: lstm, hidden_size: 64}",
                 {{"weights", 32'768}, {"forward.analog_macs", 3'276'800}});
    check_layers("input: [100, 64]", "{type: lstm, hidden_size: 64, bidirectional: true}",
                 {{"weights", 65'536}, {"forward.analog_macs", 6'553'600}});
    check_layers("input: [100, 64]", "{type: gru, hidden_size: 64}",
                 {{"forward.analog_macs", 2'457'600}});
    check_layers("input: [100, 64]", "{type: linear, out_features: 64}",
                 {{"forward.analog_macs", 409'600}, {"forward.digital_ops", 6400}});
    const std::string depthwise =
        "{type: conv2d, out_channels: 32, groups: 32, kernel: 3, padding: 1}";
    check_layers("input: [32, 112, 112]", depthwise,
                 {{"weights", 288}, {"forward.analog_macs", 3'612'672}, {"tiles", 32}});
    check_layers("input: [32, 112, 112]", depthwise,
                 {{"forward.analog_macs", 3'612'672}, {"tiles", 1}}, {"mapping.pack_groups=true"});
    check_layers("input: [64, 56, 56]", "{type: conv2d, out_channels: 64, kernel: 3, padding: 1}",
                 {{"tiles", 2}, {"forward.matvecs", 6272}});
    check_layers("input: [1152]", "{type: linear, out_features: 1024, bias: false}",
                 {{"tiles", 20}, {"forward.digital_ops", 4 * 1024}},
                 {"tile.rows=256", "tile.columns=256"});
    check_layers("input: [4]", "{type: linear, out_features: 2}", {{"tiles", 1}});
    check_layers("input: [4]", "{type: linear, out_features: 2, placement: digital}",
                 {{"weights", 8}, {"tiles", 0}, {"forward.digital_macs", 8}});
    check_layers("input: [5]",
                 "{name: e, type: embedding, num_embeddings: 30, embedding_dim: 8}, {type: linear, "
                 "out_features: 30, shares: e}",
                 {{"weights", 240}});
}

BOOST_AUTO_TEST_CASE(padding_is_not_fetched) {
    // Along each axis of 8, the 8 windows of 3 have 22 taps on the image.
    check_layers("input: [4, 8, 8]",
                 "{type: conv2d, out_channels: 1, kernel: 3, padding: 1, bias: false}",
                 {{"memory.dram.read_bytes", 4 * 64 * 2},
                  {"memory.local_buffer.read_bytes", 4 * 22 * 22 * 2}});
}

BOOST_AUTO_TEST_CASE(a_shared_kernel_counts_once_and_both_uses_update_it) {
    const std::string yaml =
        "input: [16, 32, 32]\nlayers:\n"
        "  - {name: a, type: conv2d, out_channels: 16, kernel: 3, padding: 1}\n  - {type: "
        "max_pool2d, kernel: 2}\n"
        "  - {type: conv2d, out_channels: 16, kernel: 3, padding: 1, shares: a}\n";
    check_totals(simulate_text("tiki_taka", yaml), {{"weights", 2304},
                                                    {"tiles", 1},
                                                    {"forward.matvecs", 1280},
                                                    {"update.rank_one_updates", 1280},
                                                    {"update.transfer_matvecs", 1}});
}

BOOST_AUTO_TEST_CASE(streams_slices_and_gamma_multiply_what_they_should) {
    const std::string layer = "{type: linear, out_features: 10, bias: false}";
    check_layers("input: [20]", layer,
                 {{"forward.matvecs", 1},
                  {"forward.dac_conversions", 160},
                  {"forward.adc_conversions", 80},
                  {"forward.digital_ops", 70}},
                 {"dac.encoding=bit_stream", "dac.bits=8"});
    check_layers("input: [20]", layer,
                 {{"tiles", 4},
                  {"forward.matvecs", 4},
                  {"forward.analog_macs", 200},
                  {"forward.digital_ops", 30}},
                 {"mapping.weight_slices=4"});
    check_totals(
        simulate("tiki_taka", "mlp", {"optimizer.gamma=0.5"}),
        {{"forward.matvecs", 512}, {"backward.matvecs", 256}, {"forward.analog_macs", 15'024'128}});
}

BOOST_AUTO_TEST_CASE(random_networks_have_the_closed_counts) {
    for (unsigned seed = 0; seed < 25; ++seed) {
        RandomNetwork network(seed);
        const std::int64_t rows = network.between(8, 96);
        const std::int64_t columns = network.between(2, 24);
        const std::int64_t batch = network.between(1, 4);
        const std::int64_t steps = network.between(1, 2);
        const std::string options = fmt::format(
            "tile.rows={} tile.columns={} --batch {} --steps {} cluster.tiles={} system.chips={} "
            "assume.retry_rate=0",
            rows, columns, batch, steps, network.between(1, 6), network.between(1, 3));
        BOOST_TEST_CONTEXT(options << "\n" << network.yaml) {
            const auto report = simulate_text("ttv2", network.yaml, words_of(options));
            check_totals(report, closed_counts(network, rows, columns, batch * steps));
            check_sums(report);
        }
    }
}

}  // namespace crosstile::test
