#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "sim/network/import/workload.h"
#include "sim/run/timing_run.h"
#include "tests/support/child_process.h"
#include "tests/support/random_network.h"
#include "tests/support/simulate.h"

namespace crosstile::test {
namespace {

const auto closely = boost::test_tools::tolerance(1e-6);

/// Linear layers named a, b, ... on a vector of 64.
std::string chain(const std::vector<int>& widths) {
    std::string yaml = "input: [64]\nlayers:\n";
    char name = 'a';
    for (const int width : widths) {
        yaml += fmt::format("  - {{name: {}, type: linear, out_features: {}, bias: false}}\n",
                            name++, width);
    }
    return yaml;
}

nlohmann::json timed(const std::string& yaml, const std::string& options,
                     const std::string& config = "ideal") {
    return simulate_text(config, yaml, only_adcs() + words_of("adc.count=16 " + options));
}

double milliseconds(const nlohmann::json& report) { return total(report, "latency_s") * 1e3; }

/// The smallest size for `key` that is not refused, by bisection.
std::int64_t smallest_accepted(const std::string& workload, const Words& options,
                               const std::string& key, std::int64_t refused) {
    std::int64_t accepted = 1 << 20;
    while (accepted - refused > 1) {
        const std::int64_t middle = (accepted + refused) / 2;
        const bool fits = in_child_process([&] {
            try {
                const Config config =
                    load_config(source_file("configs/ideal.yaml"),
                                options + Words{fmt::format("{}={}", key, middle)});
                const Graph graph = load_workload(workload);
                Runner(graph, config, {}, {}).add_pass(Task::inference);
                return true;
            } catch (const InputError&) {
                return false;
            }
        });
        (fits ? accepted : refused) = middle;
    }
    return accepted;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_pipeline_fills_and_then_runs_at_its_slowest_layers_rate) {
    // The layers take 7 and 2 rounds a vector.
    const auto report = timed(chain({100, 20}), "--batch 10 simulation.burst=1");
    BOOST_TEST(milliseconds(report) == 72.0, closely);
    BOOST_TEST(total(report, "forward.adc_conversions") == 1200);
    BOOST_TEST(total(report, "energy_by_component_j.adc") == 1.2e-9, closely);
    const auto second = layer_named(report, "b");
    BOOST_TEST(field(second, "forward.latency_s") == 65e-3, closely);
    BOOST_TEST(field(second, "forward.busy_s") == 20e-3, closely);
    BOOST_TEST(field(second, "forward.stall_s") == 45e-3, closely);
    BOOST_TEST(report["total"]["bottleneck"]["layer"] == "a");
    BOOST_TEST(milliseconds(timed(chain({100, 20}), "--batch 1")) == 9.0, closely);
    BOOST_TEST(milliseconds(timed(chain({100, 20}), "--batch 1 --steps 10")) == 72.0, closely);
}

BOOST_AUTO_TEST_CASE(fewer_adcs_add_whole_rounds_and_no_conversions) {
    for (const auto& [count, rounds] : {std::pair{512, 1.0}, {128, 4.0}, {100, 6.0}}) {
        const auto report = timed(chain({512}), fmt::format("adc.count={}", count));
        BOOST_TEST(milliseconds(report) == rounds, closely);
        BOOST_TEST(total(report, "forward.adc_conversions") == 512);
    }
}

BOOST_AUTO_TEST_CASE(parallel_branches_take_the_slower_ones_time) {
    const std::string yaml = chain({96}) +
                             "  - {name: b, type: linear, inputs: [input], out_features: 32}\n  - "
                             "{type: concat, inputs: [a, b]}\n";
    BOOST_TEST(milliseconds(timed(yaml, "")) == 6.0, closely);
}

BOOST_AUTO_TEST_CASE(two_layers_contend_for_a_link) {
    // One tile a cluster on a 2 x 2 mesh, with DRAM at a's. b and c fetch a's 32 bytes over the
    // same link, 32 ms each, and c's route has a second hop that it cuts through. c's 2 bytes then
    // go home.
    const std::string yaml =
        chain({16, 1}) + "  - {name: c, type: linear, inputs: [a], out_features: 1, bias: false}\n";
    const auto report = timed(yaml, "cluster.tiles=1 noc.bandwidth=1000");
    BOOST_TEST(field(layer_named(report, "b"), "forward.latency_s") == (32 + 1 + 2) * 1e-3,
               closely);
    BOOST_TEST(milliseconds(report) == 1 + 32 + 32 + 1 + 2.0, closely);
}

BOOST_AUTO_TEST_CASE(a_full_buffer_stalls_its_producer) {
    // a takes 1 ms a vector and b takes 7. With room to spare, a runs straight through.
    const std::string yaml = chain({16, 100});
    const auto roomy = timed(yaml, "--batch 10");
    BOOST_TEST(field(layer_named(roomy, "a"), "forward.latency_s") == 10e-3, closely);
    BOOST_TEST(milliseconds(roomy) == 71.0, closely);
    // Staging takes 2 x (16 + 80 + 100 + 116) bytes, which leaves room for one vector between them.
    const auto tight =
        timed(yaml, "--batch 10 buffer.local_size=656 buffer.global_size=0 buffer.spill=false");
    BOOST_TEST(field(layer_named(tight, "a"), "forward.busy_s") == 10e-3, closely);
    BOOST_TEST(field(layer_named(tight, "a"), "forward.stall_s") == 9 * 7e-3, closely);
    BOOST_TEST(milliseconds(tight) == 80.0, closely);
}

BOOST_AUTO_TEST_CASE(an_update_follows_its_reads_and_the_next_step_follows_the_update) {
    // Forward 1 + 2 ms. b goes backward for 1 ms, and then both update for 10 slots of 1 ms.
    const std::string options = "pulse.slot_time=1ms assume.train_length=10 ";
    BOOST_TEST(milliseconds(timed(chain({16, 32}), options, "analog_sgd")) == 14.0, closely);
    BOOST_TEST(milliseconds(timed(chain({16, 32}), options + "--steps 3", "analog_sgd")) == 42.0,
               closely);
    // Tiki-Taka then reads b's 32 columns in 2 ms, and writes for 3 slots.
    BOOST_TEST(
        milliseconds(timed(chain({16, 32}), options + "--steps 2 assume.transfer_train_length=3",
                           "tiki_taka")) == 38.0,
        closely);
}

BOOST_AUTO_TEST_CASE(batch_normalisation_is_a_barrier_in_training_only) {
    const std::string yaml =
        chain({16}) + "  - {type: batch_norm}\n  - {name: b, type: linear, out_features: 16}\n";
    BOOST_TEST(milliseconds(timed(yaml, "--batch 5")) == 6.0, closely);
    BOOST_TEST(total(timed(yaml, "--batch 5", "analog_sgd"), "forward.latency_s") == 10e-3,
               closely);
}

BOOST_AUTO_TEST_CASE(a_recurrent_layer_takes_its_steps_in_turn) {
    // 64 gate columns are 4 rounds. The input matrix runs ahead, so only its first step shows.
    BOOST_TEST(milliseconds(timed("input: [5, 8]\nlayers: [{type: lstm, hidden_size: 16}]", "")) ==
                   4 + 5 * 4.0,
               closely);
}

BOOST_AUTO_TEST_CASE(energy_is_events_times_their_costs) {
    const auto report =
        simulate_text("0.1/analog_sgd", chain({10}),
                      words_of("assume.retry_rate=0 assume.train_length=4 assume.pulse_density=0.5 "
                               "assume.crossbar_load=0.25 crossbar.wire_energy=0"));
    const auto energy = [&](const std::string& name) {
        return total(report, "energy_by_component_j." + name);
    };
    BOOST_TEST(energy("dac") == 64 * 7 * 40.5e-15, closely);
    BOOST_TEST(energy("adc") == 10 * (900 + 262.144) * 0.81e-15, closely);
    BOOST_TEST(energy("crossbar") == 640 * 0.25 * 0.2 * 0.2 * 1e-6 * 40e-9, closely);
    BOOST_TEST(energy("update") == 4 * 74 * 20e-15 + 320 * 100e-15, closely);
    BOOST_TEST(energy("management") == (2 * 64 + 10 + 10 + 74) * 0.1e-12, closely);
    // The input is read twice; the label is read, and the loss written.
    BOOST_TEST(energy("dram") == 2 * (2 * 64 + 2) * 31.2e-12, closely);
    const double leakage = 1 + 256 * 0.19 + 33 * 6.16 + 0.41 + 20 + 100;
    BOOST_TEST(energy("static") == leakage * 1e-3 * total(report, "latency_s"), closely);
}

BOOST_AUTO_TEST_CASE(random_residual_networks_finish_in_the_smallest_buffers) {
    for (unsigned seed = 100; seed < 112; ++seed) {
        const RandomNetwork network(seed);
        const ScratchFolder folder;
        const std::string file = folder.write("net.yaml", network.yaml);
        BOOST_TEST_CONTEXT(network.yaml) {
            Words options{"tile.rows=64", "tile.columns=16", "buffer.spill=false"};
            const std::int64_t local = smallest_accepted(file, options, "buffer.local_size", 0);
            check_refusal(
                run_simulate(
                    "ideal", file,
                    options + Words{"--no-passes", fmt::format("buffer.local_size={}", local - 1)}),
                {"buffer.local_size", std::to_string(local)});
            options.push_back(fmt::format("buffer.local_size={}", local));
            options.push_back(
                fmt::format("buffer.global_size={}",
                            smallest_accepted(file, options, "buffer.global_size", -1)));
            const double matvecs =
                total(simulate("ideal", file, {options[0], options[1]}), "forward.matvecs");
            BOOST_TEST(total(simulate("ideal", file,
                                      options + words_of("--no-passes --batch 3 --steps 2")),
                             "forward.matvecs") == 6 * matvecs);

            options = {options[0], options[1], "buffer.global_size=0", "--batch", "2",
                       "--steps",  "2"};
            const std::string message =
                run_simulate("agad", file, options + Words{"buffer.local_size=1"}).error;
            const std::string least = words_of(message.substr(message.find("at least")))[2];
            BOOST_TEST(total(simulate("agad", file, options + Words{"buffer.local_size=" + least}),
                             "update.rank_one_updates") == 4 * matvecs);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_long_skip_spills_or_is_refused_by_name) {
    const ScratchFolder folder;
    const std::string file = folder.write("net.yaml",
                                          "input: [8, 32, 32]\nlayers:\n  - {name: skip, type: "
                                          "tanh}\n  - {name: mean, type: global_avg_pool}\n"
                                          "  - {type: multiply, inputs: [skip, mean]}\n");
    const Words small{"buffer.local_size=12KiB", "buffer.global_size=0"};
    BOOST_TEST(total(simulate("ideal", file, small), "memory.dram.written_bytes") == 2 * 16'384);
    check_refusal(run_simulate("ideal", file, small + Words{"buffer.spill=false"}),
                  {"\"skip\"", "16384", "buffer.local_size"});
}

BOOST_AUTO_TEST_CASE(the_default_burst_is_within_three_percent_of_single_vectors,
                     *boost::unit_test::label("slow")) {
    for (const std::string& workload :
         words_of("mlp lenet5 vgg8 resnet32_cifar resnet resnet50 lstm bert_base")) {
        for (const char* config : {"tiki_taka", "pcm_inference"}) {
            const auto bursts = simulate(config, workload, {"--batch", "1"});
            const auto singles = simulate(config, workload, {"--batch", "1", "simulation.burst=1"});
            BOOST_TEST_CONTEXT(config << " on " << workload) {
                BOOST_TEST(total(bursts, "latency_s") == total(singles, "latency_s"),
                           boost::test_tools::tolerance(0.03));
                BOOST_TEST(total(bursts, "energy_j") == total(singles, "energy_j"),
                           boost::test_tools::tolerance(0.03));
                BOOST_TEST(total(bursts, "forward.buffer_bytes") ==
                           total(singles, "forward.buffer_bytes"));
                // Which of an operator's cores takes a vector, and so its route, depends on timing.
                BOOST_TEST(total(bursts, "forward.energy_j") == total(singles, "forward.energy_j"),
                           boost::test_tools::tolerance(0.001));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(every_shipped_config_runs_every_shipped_workload,
                     *boost::unit_test::label("slow")) {
    const std::map<std::string, double> weights{{"mlp", 234'752},       {"lenet5", 61'470},
                                                {"vgg8", 12'973'440},   {"resnet32_cifar", 464'432},
                                                {"resnet", 11'678'912}, {"resnet50", 25'502'912},
                                                {"lstm", 6'500'000},    {"bert_base", 85'524'480}};
    for (const std::string& config : words_of(
             "analog_sgd tiki_taka ttv2 chopped_ttv2 agad mixed_precision pcm_inference ideal")) {
        for (const auto& [workload, count] : weights) {
            BOOST_TEST(total(simulate(config, workload), "weights") == count,
                       config << " on " << workload);
        }
    }
}

}  // namespace crosstile::test
