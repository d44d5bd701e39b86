#include <boost/test/unit_test.hpp>
#include <set>

#include "tests/sim/cosim/rig.h"
#include "tests/support/child_process.h"
#include "tests/support/simulate.h"

namespace crosstile::test {
namespace {

using nlohmann::json;
using sc_core::SC_NS;
using sc_core::SC_US;

constexpr const char* ideal = "configs/ideal.yaml";

using Script = std::function<void(Rig& rig, const TinyNetwork& network, json& seen)>;

/// Plays a script on a chip that has loaded the tiny network.
json with_loaded_chip(const Script& script, const AcceleratorOptions& options = small_chip()) {
    json seen = in_child_process([&] {
        const TinyNetwork network;
        const auto image = network.compile(ideal, {.overrides = options.overrides});
        Accelerator chip("chip", ideal, options);
        Rig rig("rig", chip);
        json notes;
        rig.run([&](Rig&) {
            rig.load(image);
            script(rig, network, notes);
        });
        notes["faults"] = rig.device_faults();
        return notes;
    });
    BOOST_TEST(seen["faults"].empty(), seen["faults"].dump());
    return seen;
}

double now_ns() { return sc_core::sc_time_stamp().to_seconds() * 1e9; }

}  // namespace

BOOST_AUTO_TEST_CASE(a_job_takes_the_dma_and_the_chips_time_and_raises_the_interrupt) {
    const json seen = with_loaded_chip([](Rig& rig, const TinyNetwork& network, json& notes) {
        rig.command(CROSSTILE_COMMAND_CLEAR_COUNTERS);
        rig.write(CROSSTILE_REG_IRQ_STATUS, CROSSTILE_IRQ_DONE);
        rig.set_job(network.inputs);
        const double begin = now_ns();
        rig.start(CROSSTILE_COMMAND_INFER, sc_core::sc_time(5, SC_US));
        notes["status_at_once"] = rig.read(CROSSTILE_REG_STATUS);
        rig.write(CROSSTILE_REG_SAMPLES, 0);  // the job has its own copy
        sc_core::wait(rig.irq.posedge_event());
        notes["ns"] = now_ns() - begin;
        notes["outputs"] = rig.outputs();
        notes["counters"] = {rig.wide(CROSSTILE_REG_MATVECS), rig.wide(CROSSTILE_REG_DMA_BYTES),
                             rig.wide(CROSSTILE_REG_DMA_TIME_PS)};
        notes["chip_ps"] = rig.wide(CROSSTILE_REG_TIME_PS);
        rig.write(CROSSTILE_REG_IRQ_ENABLE, CROSSTILE_IRQ_ERROR);
        sc_core::wait(1, SC_NS);
        notes["masked"] = {rig.irq.read(), rig.read(CROSSTILE_REG_IRQ_STATUS)};
    });
    BOOST_TEST(seen["status_at_once"] == (CROSSTILE_STATUS_BUSY | CROSSTILE_STATUS_LOADED));
    BOOST_TEST(seen["outputs"] == json({14, 2, 1, 0}));
    BOOST_TEST(seen["counters"] == json({2, 40, 40'000}));  // 6 floats in and 4 out, at 1 ns a byte
    // The initiator's lead, one register cycle, the DMA and the chip.
    BOOST_TEST(seen["ns"].get<double>() == 5000 + 1 + 40 + seen["chip_ps"].get<double>() / 1000,
               boost::test_tools::tolerance(1e-9));
    BOOST_TEST(seen["masked"] == json({false, CROSSTILE_IRQ_DONE}));
}

BOOST_AUTO_TEST_CASE(no_figure_depends_on_the_hosts_time_resolution) {
    const TinyNetwork network;
    const json expected = simulate("tiki_taka", network.workload, {"--steps", "3"});
    for (const auto unit : {sc_core::SC_FS, sc_core::SC_PS, SC_NS, SC_US}) {
        const json report = in_child_process([&] {
            Accelerator chip("chip", "configs/tiki_taka.yaml", small_chip());
            sc_core::sc_set_time_resolution(1, unit);  // the chip has not fixed it
            Rig rig("rig", chip);
            rig.run([&](Rig&) {
                rig.write(CROSSTILE_REG_MODE, CROSSTILE_MODE_TIMING);
                rig.load(network.compile("configs/tiki_taka.yaml"));
                rig.set_job(std::vector<float>(18));
                rig.place(CROSSTILE_REG_TARGET_ADDRESS, Rig::target_at, std::vector<int>(6));
                rig.command(CROSSTILE_COMMAND_TRAIN);
            });
            return json::parse(chip.report());
        });
        BOOST_TEST(report["total"] == expected["total"]);
        BOOST_TEST(report["layers"] == expected["layers"]);
    }
}

BOOST_AUTO_TEST_CASE(a_bad_job_gets_its_error_and_leaves_the_network_usable) {
    struct Case {
        std::uint32_t offset;
        std::uint32_t value;
        std::uint32_t command;
        std::uint32_t error;
        const char* text;
    };
    const std::vector<Case> cases{
        {CROSSTILE_REG_SAMPLES, 2, 99, CROSSTILE_ERROR_BAD_COMMAND, "no command 99"},
        {CROSSTILE_REG_SAMPLES, 2, CROSSTILE_COMMAND_FORWARD, CROSSTILE_ERROR_BAD_COMMAND,
         "no command"},
        {CROSSTILE_REG_SAMPLES, 2, CROSSTILE_COMMAND_TRAIN, CROSSTILE_ERROR_BAD_COMMAND,
         "compiled for inference"},
        {CROSSTILE_REG_SAMPLES, 2, CROSSTILE_COMMAND_AGE, CROSSTILE_ERROR_BAD_COMMAND, "pcm"},
        {CROSSTILE_REG_SAMPLES, 0, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BAD_LENGTH, "SAMPLES"},
        {CROSSTILE_REG_SAMPLES, UINT32_MAX, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BAD_LENGTH,
         "limit"},
        {CROSSTILE_REG_INPUT_BYTES, 23, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BAD_LENGTH,
         "INPUT_BYTES: expected at least 24"},
        {CROSSTILE_REG_OUTPUT_BYTES, 15, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BAD_LENGTH,
         "OUTPUT_BYTES: expected at least 16"},
        {CROSSTILE_REG_INPUT_FORMAT, 2, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BAD_PARAMETER,
         "INPUT_FORMAT"},
        {CROSSTILE_REG_INPUT_ADDRESS, 0xFFFF8, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BUS,
         "read at 0x100000"},
        {CROSSTILE_REG_OUTPUT_ADDRESS, 0x200000, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BUS,
         "write at 0x200000"},
        {CROSSTILE_REG_INPUT_ADDRESS, 0x9000, CROSSTILE_COMMAND_INFER, CROSSTILE_ERROR_BAD_DATA,
         "value 0 is"},
        {CROSSTILE_REG_WEIGHTS_BYTES, 100, CROSSTILE_COMMAND_LOAD, CROSSTILE_ERROR_BAD_LENGTH,
         "WEIGHTS_BYTES"},
        {CROSSTILE_REG_WEIGHTS_ADDRESS, 0, CROSSTILE_COMMAND_LOAD, CROSSTILE_ERROR_BAD_IMAGE,
         "XTILENET"},
        {CROSSTILE_REG_MODE, 2, CROSSTILE_COMMAND_LOAD, CROSSTILE_ERROR_BAD_PARAMETER, "MODE"}};
    const json seen = with_loaded_chip([&](Rig& rig, const TinyNetwork& network, json& notes) {
        std::fill_n(&rig.memory.bytes[0x9000], 4, 0xFF);  // a NaN
        for (const Case& each : cases) {
            rig.set_job(network.inputs);
            const std::uint64_t before = rig.read(each.offset);
            rig.write(each.offset, each.value);
            const std::uint32_t error = rig.command(each.command);
            json note{error, rig.read(CROSSTILE_REG_STATUS), rig.error_text()};
            rig.write(each.offset, before);
            note.push_back(rig.infer(network.inputs));
            notes["cases"].push_back(note);
        }
    });
    for (std::size_t index = 0; index < cases.size(); ++index) {
        const json& note = seen["cases"][index];
        BOOST_TEST_INFO_SCOPE(note.dump());
        BOOST_TEST(note[0] == cases[index].error);
        BOOST_TEST(note[1] == (CROSSTILE_STATUS_ERROR | CROSSTILE_STATUS_LOADED));
        BOOST_TEST(note[2].get<std::string>().find(cases[index].text) != std::string::npos);
        BOOST_TEST(note[3] == json({14, 2, 1, 0}));
    }
}

BOOST_AUTO_TEST_CASE(every_damaged_byte_of_an_image_is_noticed) {
    const json seen = with_loaded_chip([](Rig& rig, const TinyNetwork& network, json& notes) {
        std::set<std::uint32_t> errors;
        for (std::uint64_t byte = 0; byte < rig.wide(CROSSTILE_REG_WEIGHTS_BYTES); ++byte) {
            rig.memory.bytes[Rig::weights_at + byte] ^= 0x10U;
            errors.insert(rig.command(CROSSTILE_COMMAND_LOAD));
            rig.memory.bytes[Rig::weights_at + byte] ^= 0x10U;
        }
        notes = {{"errors", errors}, {"outputs", rig.infer(network.inputs)}};
    });
    BOOST_TEST(seen["errors"] == json({CROSSTILE_ERROR_BAD_LENGTH, CROSSTILE_ERROR_BAD_IMAGE}));
    BOOST_TEST(seen["outputs"] == json({14, 2, 1, 0}));
}

BOOST_AUTO_TEST_CASE(a_command_during_a_job_is_turned_away_and_the_job_goes_on) {
    const json seen = with_loaded_chip([](Rig& rig, const TinyNetwork& network, json& notes) {
        rig.set_job(network.inputs);
        rig.start(CROSSTILE_COMMAND_INFER);
        sc_core::wait(50, SC_NS);
        notes["error"] = rig.command(CROSSTILE_COMMAND_LOAD);
        notes["status"] = rig.read(CROSSTILE_REG_STATUS);
        notes["outputs"] = rig.outputs();
    });
    BOOST_TEST(seen["error"] == CROSSTILE_ERROR_BUSY);
    BOOST_TEST(seen["status"] ==
               (CROSSTILE_STATUS_DONE | CROSSTILE_STATUS_ERROR | CROSSTILE_STATUS_LOADED));
    BOOST_TEST(seen["outputs"] == json({14, 2, 1, 0}));
}

BOOST_AUTO_TEST_CASE(after_a_reset_at_any_moment_the_next_job_is_as_on_a_new_chip) {
    const AcceleratorOptions options = small_chip({"crossbar.read_time=5us"});
    const json seen = with_loaded_chip(
        [](Rig& rig, const TinyNetwork& network, json& notes) {
            const auto image = network.compile(ideal);
            const auto figures = [&] {
                return json{rig.infer(network.inputs), rig.wide(CROSSTILE_REG_MATVECS),
                            rig.wide(CROSSTILE_REG_TIME_PS), rig.wide(CROSSTILE_REG_ENERGY_FJ)};
            };
            notes["fresh"] = figures();
            std::set<json> after;
            std::set<json> states;
            // The job reads for 24 ns, and then works for over 10 us.
            for (int moment = 0; moment < 10'000; moment += 1 + moment / 4) {
                rig.set_job(network.inputs);
                rig.start(CROSSTILE_COMMAND_INFER);
                sc_core::wait(moment, SC_NS);
                if (moment % 2 == 0) {
                    rig.write(CROSSTILE_REG_RESET, 1);
                } else {
                    rig.reset.write(true);
                    sc_core::wait(1, SC_NS);
                    rig.write(CROSSTILE_REG_SAMPLES, 7);
                    rig.reset.write(false);
                }
                sc_core::wait(moment % 3 == 0 ? 50'000 : 1, SC_NS);
                states.insert(json{rig.read(CROSSTILE_REG_STATUS), rig.read(CROSSTILE_REG_SAMPLES),
                                   rig.irq.read(), rig.wide(CROSSTILE_REG_MATVECS),
                                   rig.memory.bytes[Rig::output_at + 3],
                                   rig.command(CROSSTILE_COMMAND_INFER)});
                rig.load(image);
                after.insert(figures());
            }
            notes["after"] = after;
            notes["states"] = states;
        },
        options);
    BOOST_TEST(seen["after"] == json::array({seen["fresh"]}));
    // 0xBF is the top byte of the -1 that the output buffer was filled with.
    BOOST_TEST(seen["states"] == json::array({{0, 0, false, 0, 0xBF, CROSSTILE_ERROR_NOT_LOADED}}));
}

BOOST_AUTO_TEST_CASE(the_dma_keeps_to_its_bursts_and_takes_direct_pointers_where_offered) {
    for (const bool uses_dmi : {false, true}) {
        AcceleratorOptions options = small_chip();
        options.dma_burst_bytes = 8;
        options.dma_uses_dmi = uses_dmi;
        const json seen = with_loaded_chip(
            [](Rig& rig, const TinyNetwork& network, json& notes) {
                rig.memory.offers_dmi = true;
                for (int job = 0; job < 3; ++job) {
                    if (job == 2) {
                        rig.memory.revoke_dmi();
                    }
                    rig.command(CROSSTILE_COMMAND_CLEAR_COUNTERS);
                    rig.memory.transactions = 0;
                    notes["right"].push_back(rig.infer(network.inputs) == network.outputs &&
                                             rig.wide(CROSSTILE_REG_DMA_TIME_PS) == 40'000);
                    notes["transactions"].push_back(rig.memory.transactions);
                }
            },
            options);
        // 24 bytes from 0x1003 touch four lines of 8, and the results two.
        BOOST_TEST(seen["transactions"] == (uses_dmi ? json({2, 0, 2}) : json({6, 6, 6})));
        BOOST_TEST(seen["right"] == json({true, true, true}));
    }
}

BOOST_AUTO_TEST_CASE(debug_transport_reads_everything_and_starts_nothing) {
    const json seen = with_loaded_chip([](Rig& rig, const TinyNetwork&, json& notes) {
        const auto debug = [&](tlm::tlm_command command, unsigned offset,
                               std::vector<std::uint32_t> words) {
            tlm::tlm_generic_payload payload;
            payload.set_command(command);
            payload.set_address(offset);
            payload.set_data_ptr(reinterpret_cast<unsigned char*>(words.data()));
            payload.set_data_length(static_cast<unsigned>(4 * words.size()));
            const unsigned bytes = rig.socket->transport_dbg(payload);
            return json{bytes, words[0]};
        };
        notes["identity"] =
            debug(tlm::TLM_READ_COMMAND, CROSSTILE_REG_ID, std::vector<std::uint32_t>(64));
        notes["command"] = debug(tlm::TLM_WRITE_COMMAND, CROSSTILE_REG_COMMAND, {2, 1})[0];
        notes["samples"] = debug(tlm::TLM_WRITE_COMMAND, CROSSTILE_REG_SAMPLES, {9})[0];
        notes["after"] = {rig.read(CROSSTILE_REG_STATUS), rig.read(CROSSTILE_REG_SAMPLES)};
    });
    BOOST_TEST(seen["identity"] == json({0x28, 0x58544143}));  // it stops at the first gap
    BOOST_TEST(seen["command"] == 0);
    BOOST_TEST(seen["samples"] == 4);
    BOOST_TEST(seen["after"] == json({CROSSTILE_STATUS_DONE | CROSSTILE_STATUS_LOADED, 9}));
}

BOOST_AUTO_TEST_CASE(a_network_past_the_tiles_built_ahead_is_refused_and_a_smaller_one_runs) {
    const json seen = with_loaded_chip([](Rig& rig, const TinyNetwork& network, json& notes) {
        rig.place(CROSSTILE_REG_WEIGHTS_ADDRESS, Rig::weights_at,
                  compile_network(ideal, "workloads/resnet.yaml"));
        notes["error"] = rig.command(CROSSTILE_COMMAND_LOAD);
        notes["text"] = rig.error_text();
        rig.load(network.compile(ideal));
        notes["outputs"] = rig.infer(network.inputs);
    });
    BOOST_TEST(seen["error"] == CROSSTILE_ERROR_DOES_NOT_FIT);
    BOOST_TEST(seen["text"].get<std::string>().find("most_tiles") != std::string::npos);
    BOOST_TEST(seen["outputs"] == json({14, 2, 1, 0}));
}

BOOST_AUTO_TEST_CASE(compiling_grows_the_tiles_as_the_command_does) {
    // The three layers fit three tiles only if the first one's 784 inputs do.
    CompileOptions options{.overrides = {"chip.tiles=3", "mapping.stages=false"}};
    BOOST_CHECK_THROW(compile_network(ideal, "workloads/mlp.yaml", options), std::exception);
    options.overrides.emplace_back("tile.grow_rows=true");
    BOOST_TEST(!compile_network(ideal, "workloads/mlp.yaml", options).empty());
}

}  // namespace crosstile::test
