#include <boost/test/unit_test.hpp>

#include "crosstile/tile_peripheral.h"
#include "models/fabric/bridge.h"
#include "tests/sim/cosim/rig.h"
#include "tests/support/child_process.h"
#include "tests/support/simulate.h"

// The command and the two peripherals give one answer.

namespace crosstile::test {
namespace {

/// Only the optimizer's memory takes energy: a femtojoule for each byte.
Words only_optimizer_memory() {
    Words settings = words_of(
        "optimizer_memory.byte_energy=1fJ crossbar.cell_energy=0 crossbar.wire_energy=0 "
        "dac.conversion_energy=0 "
        "adc.conversion_energy=0 manager.op_energy=0 pulse.line_energy=0 pulse.energy=0 "
        "programming.cell_energy=0 "
        "tile.leakage_per_mm2=0 digital.lane_leakage=0 optimizer_memory.leakage_per_mib=0");
    for (const OpClass op_class : every<OpClass>()) {
        settings.push_back("digital." + std::string(name_of(op_class)) + "_energy=0");
    }
    return settings;
}

double optimizer_bytes(const nlohmann::json& report) {
    return total(report, "memory.optimizer_memory.read_bytes") +
           total(report, "memory.optimizer_memory.written_bytes");
}

}  // namespace

BOOST_AUTO_TEST_CASE(mixed_precision_moves_the_same_bytes_on_all_three) {
    // The 64 x 64 words are read and written once for each 128 vectors, and once for the transfer.
    constexpr std::int64_t vectors = 1024;
    constexpr std::int64_t bytes = (vectors / 128 + 1) * 2 * 64 * 64 * 2;
    const std::string config = "configs/mixed_precision.yaml";
    const ScratchFolder folder;
    const auto workload = folder.write(
        "net.yaml", "input: [64]\nlayers: [{type: linear, out_features: 64, bias: false}]\n");
    BOOST_TEST(optimizer_bytes(simulate("mixed_precision", workload, {"--batch", "1024"})) ==
               bytes);

    const auto of_peripherals = in_child_process([&] {
        Accelerator chip("chip", config, small_chip());
        Rig chip_rig("chip_rig", chip);
        nlohmann::json seen;
        chip_rig.run([&](Rig& rig) {
            rig.write(CROSSTILE_REG_MODE, CROSSTILE_MODE_TIMING);
            rig.load(compile_network(config, workload, {.batch = vectors}));
            rig.write(CROSSTILE_REG_SAMPLES, vectors);
            rig.write(CROSSTILE_REG_INPUT_FORMAT, CROSSTILE_FORMAT_PIXEL8);
            rig.place(CROSSTILE_REG_INPUT_ADDRESS, Rig::input_at,
                      std::vector<std::uint8_t>(vectors * 64, 9));
            rig.place(CROSSTILE_REG_TARGET_ADDRESS, Rig::target_at,
                      std::vector<std::int32_t>(vectors));
            rig.command(CROSSTILE_COMMAND_TRAIN);
            seen = nlohmann::json::parse(chip.report());
        });
        return seen;
    });
    BOOST_TEST(optimizer_bytes(of_peripherals) == bytes);

    const auto femtojoules = in_child_process([&] {
        TileOptions options;
        options.overrides = only_optimizer_memory();
        TilePeripheral tile("tile", config, options);
        Rig tile_rig("tile_rig", tile);
        nlohmann::json seen;
        tile_rig.run([&](Rig& rig) {
            rig.write(CROSSTILE_REG_ROWS, 64);
            rig.write(CROSSTILE_REG_COLUMNS, 64);
            rig.place(CROSSTILE_REG_WEIGHTS_ADDRESS, Rig::weights_at, std::vector<float>(4096));
            rig.command(CROSSTILE_COMMAND_PROGRAM);
            rig.write(CROSSTILE_REG_SAMPLES, vectors);
            rig.set_buffer(CROSSTILE_REG_INPUT_ADDRESS, 0, vectors * 64 * 4);
            rig.set_buffer(CROSSTILE_REG_TARGET_ADDRESS, 0, vectors * 64 * 4);
            rig.command(CROSSTILE_COMMAND_UPDATE);
            seen = rig.wide(CROSSTILE_REG_ENERGY_FJ);
        });
        return seen;
    });
    BOOST_TEST(femtojoules == bytes);
}

BOOST_AUTO_TEST_CASE(a_hosted_chip_saves_a_profile_and_times_by_it) {
    const TinyNetwork network;
    const ScratchFolder folder;
    const auto profile = folder.path() / "profile.json";
    const auto skips_in = [&](std::uint32_t mode) {
        return in_child_process([&] {
            AcceleratorOptions options = small_chip();
            options.profile = profile;
            Accelerator chip("chip", "configs/base.yaml", options);
            Rig chip_rig("rig", chip);
            chip_rig.run([&](Rig& rig) {
                rig.write(CROSSTILE_REG_MODE, mode);
                rig.load(network.compile("configs/base.yaml"));
                rig.infer({1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0});
                if (mode == CROSSTILE_MODE_FUNCTIONAL) {
                    chip.save_profile(profile);
                }
            });
            return nlohmann::json::parse(chip.report())["total"]["forward"]["skipped_matvecs"];
        });
    };
    BOOST_TEST(skips_in(CROSSTILE_MODE_FUNCTIONAL) == 3);
    BOOST_TEST(skips_in(CROSSTILE_MODE_TIMING) == 3);
    const auto report = simulate("base", network.workload, {"--profile", profile, "--batch", "4"});
    BOOST_TEST(total(report, "forward.skipped_matvecs") == 3);
}

BOOST_AUTO_TEST_CASE(a_hosted_chip_waits_for_a_bridged_dram_and_survives_a_reset) {
    const TinyNetwork network;
    const auto seen = in_child_process([&] {
        MoodyMemory dram("dram", 5);
        // This memory keeps to the protocol only with one transaction at a time.
        Bridge<> bridge("bridge", {Place::Kind::dram, 0}, {.most_open = 1});
        bridge.bind(dram.socket);
        AcceleratorOptions options = small_chip();
        options.bridges = {&bridge};
        Accelerator chip("chip", "configs/ideal.yaml", options);
        Rig chip_rig("rig", chip);
        nlohmann::json outputs;
        std::string errors;
        chip_rig.run([&](Rig& rig) {
            for (int moment = 0; moment < 300; moment += 13) {
                rig.load(network.compile("configs/ideal.yaml"));
                outputs.push_back(rig.infer(network.inputs));
                errors += rig.error_text();
                rig.start(CROSSTILE_COMMAND_INFER);
                sc_core::wait(moment, sc_core::SC_NS);
                rig.write(CROSSTILE_REG_RESET, 1);
            }
        });
        return nlohmann::json{outputs, bridge.transactions(), errors};
    });
    BOOST_TEST(seen[2] == "");
    BOOST_TEST(seen[1] >= 4 * seen[0].size());  // two samples, each in and out
    for (const auto& outputs : seen[0]) {
        BOOST_TEST(outputs == nlohmann::json(network.outputs));
    }
}

}  // namespace crosstile::test
