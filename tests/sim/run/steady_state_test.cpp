#include <fmt/format.h>

#include <boost/test/data/test_case.hpp>
#include <boost/test/unit_test.hpp>

#include "models/analog/assumed_activity.h"
#include "tests/support/simulate.h"

namespace crosstile::test {
namespace {

const char* const small_network = R"(
input: [2, 3, 3]
batch: 4
layers:
  - {name: conv, type: conv2d, out_channels: 6, kernel: 3, padding: 1, groups: 2}
  - {type: relu}
  - {type: flatten}
  - {name: hidden, type: linear, out_features: 21}
  - {name: fc, type: linear, out_features: 3, placement: digital}
)";

void check_records(const nlohmann::json& quick, const nlohmann::json& full) {
    for (const char* phase : {"forward", "backward", "update"}) {
        for (const auto& [name, value] : full[phase].items()) {
            BOOST_TEST_CONTEXT(full.value("name", "total") << " " << phase << "." << name) {
                if (value.is_number_integer()) {
                    BOOST_TEST(quick[phase][name] == value);
                } else if (name == "energy_j") {
                    BOOST_TEST(quick[phase][name].get<double>() == value.get<double>(),
                               boost::test_tools::tolerance(1e-9));
                }
            }
        }
    }
}

/// Within 1% of itself, or of the run's latency if that is longer.
void check_times(const nlohmann::json& quick, const nlohmann::json& full, double latency) {
    for (const char* phase : {"forward", "backward", "update"}) {
        for (const char* name : {"latency_s", "busy_s"}) {
            const double wanted = full[phase][name];
            BOOST_TEST(std::abs(quick[phase][name].get<double>() - wanted) <=
                           0.01 * std::max(wanted, latency),
                       full.value("name", "total") << " " << phase << "." << name);
        }
    }
}

/// Returns the steps that the quick run simulated.
std::int64_t compare_with_full_run(const std::string& run, const char* network = small_network) {
    const Words words = words_of(run);
    const Words options(words.begin() + 1, words.end());
    const auto quick = simulate_text(words[0], network, options);
    const auto full =
        simulate_text(words[0], network, options + Words{"simulation.steady_state=false"});
    BOOST_TEST(full["steady_state"]["extrapolated_steps"] == 0);
    BOOST_TEST(quick["steps"] == full["steps"]);
    BOOST_TEST(total(quick, "samples") == total(full, "samples"));
    const auto memory = quick["total"]["memory"].flatten();
    const auto full_memory = full["total"]["memory"].flatten();
    for (const auto& [name, value] : full_memory.items()) {
        BOOST_TEST((!value.is_number_integer() || memory[name] == value), name);
    }
    for (const char* name : {"latency_s", "energy_j", "transactions"}) {
        BOOST_TEST(total(quick, name) == total(full, name), boost::test_tools::tolerance(0.01));
    }
    for (std::size_t layer = 0; layer < full["layers"].size(); ++layer) {
        check_records(quick["layers"][layer], full["layers"][layer]);
        check_times(quick["layers"][layer], full["layers"][layer], total(full, "latency_s"));
    }
    BOOST_TEST(quick["steady_state"]["detected"] ==
               (quick["assumptions"].dump().find("reached a steady state") != std::string::npos));
    return quick["steady_state"]["simulated_steps"];
}

BOOST_AUTO_TEST_SUITE(steady_state)

BOOST_DATA_TEST_CASE(
    a_long_run_has_the_full_runs_counts_and_nearly_its_time,
    boost::unit_test::data::make<const char*>(
        {"pcm_inference --steps 900 --batch 16 mapping.vectors_in_flight=16",
         "tiki_taka --steps 400 tile.rows=16 tile.columns=16 assume.zero_share=0.3",
         "tiki_taka --steps 403 optimizer.transfer_every=7 optimizer.gamma=0.5",
         "ttv2 --steps 400 optimizer.n_reads_per_transfer=3 mapping.pack_groups=true",
         "mixed_precision --steps 403 optimizer.transfer_every=5",
         "tiki_taka --samples 10 --steps 700 optimizer.transfer_every=2",
         "analog_sgd --samples 1001 --epochs 2"}),
    run) {
    BOOST_TEST(compare_with_full_run(run) <= 250);
}

BOOST_DATA_TEST_CASE(
    rare_and_costly_events_are_not_passed_over,
    boost::unit_test::data::make<const char*>(
        {"mixed_precision --steps 300 optimizer.transfer_every=130 pulse.slot_time=1ms",
         "analog_sgd --steps 300 assume.train_length=0.0002 pulse.slot_time=1ms"}),
    run) {
    compare_with_full_run(run);
}

std::string branched(int inputs, int width, int middle) {
    return fmt::format(R"(
input: [{0}]
layers:
  - {{name: a, type: linear, out_features: {1}}}
  - {{type: tanh}}
  - {{type: linear, out_features: {2}}}
  - {{name: b, type: linear, out_features: {1}}}
  - {{type: add, inputs: [a, b]}}
  - {{type: linear, out_features: 5, placement: digital}}
)",
                       inputs, width, middle);
}

BOOST_AUTO_TEST_CASE(an_actor_that_runs_ahead_is_waited_for) {
    BOOST_TEST(compare_with_full_run("isaac --steps 500 chip.tiles=4 system.chips=auto "
                                     "buffer.local_size=2KiB dram.latency=5us",
                                     branched(59, 59, 65).c_str()) <= 250);
}

BOOST_AUTO_TEST_CASE(a_busy_time_that_changes_when_a_buffer_fills_is_waited_for) {
    BOOST_TEST(
        compare_with_full_run("pcm_inference --batch 3 --steps 263 tile.rows=50 tile.columns=17 "
                              "simulation.burst=5",
                              "input: [5, 27]\nlayers: [{type: lstm, hidden_size: 12}, "
                              "{type: linear, out_features: 21}]") <= 131);
}

BOOST_AUTO_TEST_CASE(two_cycles_that_agree_by_chance_are_not_steady) {
    compare_with_full_run(
        "ttv2 --batch 5 --samples 16 --epochs 30 tile.rows=50 tile.columns=17 "
        "assume.zero_share=0.99 optimizer.transfer_every=50 optimizer.units_in_mbatch=false",
        branched(68, 85, 78).c_str());
}

BOOST_AUTO_TEST_CASE(a_transfer_is_booked_to_the_sharer_whose_update_it_follows) {
    BOOST_TEST(compare_with_full_run(
                   "tiki_taka --batch 5 --steps 100 optimizer.transfer_every=3 assume.retry_rate=1",
                   "input: [9]\nlayers: [{name: a, type: linear, out_features: 9}, {type: relu}, "
                   "{type: linear, out_features: 9, shares: a}]") <= 50);
}

BOOST_AUTO_TEST_CASE(a_billion_steps_take_their_closed_form_counts) {
    const auto report =
        simulate_text("tiki_taka", "input: [8]\nlayers: [{type: linear, out_features: 4}]",
                      words_of("--steps 1000000000 --batch 3 assume.retry_rate=0.1"));
    BOOST_TEST(total(report, "forward.matvecs") == 3e9);
    BOOST_TEST(total(report, "forward.retry_matvecs") == 3e8);
    BOOST_TEST(total(report, "update.transfer_matvecs") == 1e9);
}

BOOST_AUTO_TEST_CASE(a_run_past_the_clocks_range_is_still_refused) {
    check_refusal(
        run_simulate("ideal", "mlp", words_of("--steps 90000000 adc.count=128") + only_adcs()),
        {"106 days"});
}

BOOST_AUTO_TEST_CASE(a_log_gets_every_event) {
    const ScratchFolder folder;
    const std::string log = (folder.path() / "log").string();
    const auto report = simulate_text("analog_sgd", small_network, {"--steps", "60", "--log", log});
    const std::string lines = contents_of(log);
    BOOST_TEST(report["steady_state"]["detected"] == false);
    BOOST_TEST(std::count(lines.begin(), lines.end(), '\n') == total(report, "transactions") + 1);
}

BOOST_AUTO_TEST_CASE(a_remainder_gives_the_same_in_one_call_as_in_many) {
    Remainder singly;
    std::int64_t sum = 0;
    for (int event = 0; event < 100'000; ++event) {
        sum += singly.take(1049.69);
    }
    BOOST_TEST(sum == 104'969'000);
    BOOST_TEST(Remainder().take(1049.69, 100'000) == sum);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace crosstile::test
