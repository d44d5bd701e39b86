#include <boost/test/unit_test.hpp>

#include "crosstile/tile_peripheral.h"
#include "tests/sim/cosim/rig.h"
#include "tests/support/child_process.h"

namespace crosstile::test {
namespace {

void program_tile(Rig& rig) {
    rig.write(CROSSTILE_REG_ROWS, 3);
    rig.write(CROSSTILE_REG_COLUMNS, 2);
    rig.place(CROSSTILE_REG_WEIGHTS_ADDRESS, Rig::weights_at,
              std::vector<float>{0.125F, 0.25F, 0.375F, -0.125F, 0, 0.125F});
    rig.command(CROSSTILE_COMMAND_PROGRAM);
    rig.set_job({8, 16, 24, 8, 0, 0});
    rig.place(CROSSTILE_REG_TARGET_ADDRESS, Rig::target_at,
              std::vector<float>{0.5F, -0.5F, 0.25F, 0});
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_tile_multiplies_by_what_was_programmed) {
    const auto outputs = in_child_process([] {
        TilePeripheral tile("tile", "configs/ideal.yaml");
        Rig rig("rig", tile, 1);
        nlohmann::json seen;
        rig.run([&](Rig&) {
            program_tile(rig);
            rig.command(CROSSTILE_COMMAND_FORWARD);
            seen = rig.outputs();
        });
        return seen;
    });
    BOOST_TEST(outputs == nlohmann::json({14, 2, 1, -1}));
}

BOOST_AUTO_TEST_CASE(a_tile_that_is_reset_within_an_update_starts_afresh) {
    for (const std::string config : {"configs/ttv2.yaml", "configs/mixed_precision.yaml"}) {
        const auto runs = in_child_process([&] {
            TilePeripheral tile("tile", config);
            Rig rig("rig", tile);
            nlohmann::json seen;
            rig.run([&](Rig&) {
                for (int moment = 0; moment < 200; moment += 7) {
                    program_tile(rig);
                    rig.command(CROSSTILE_COMMAND_UPDATE);
                    rig.command(CROSSTILE_COMMAND_FORWARD);
                    seen.push_back({rig.wide(CROSSTILE_REG_MATVECS), rig.outputs(),
                                    rig.wide(CROSSTILE_REG_TIME_PS),
                                    rig.wide(CROSSTILE_REG_ENERGY_FJ)});
                    rig.start(CROSSTILE_COMMAND_UPDATE);
                    sc_core::wait(moment, sc_core::SC_NS);
                    rig.write(CROSSTILE_REG_RESET, 1);
                }
            });
            return seen;
        });
        BOOST_TEST(runs[0][0] == 2);
        for (const auto& run : runs) {
            BOOST_TEST(run == runs[0]);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_tile_refuses_by_name_what_needs_more_than_one) {
    const auto make = [] {
        TileOptions options;
        options.overrides = {"mapping.weight_slices=2"};
        return nlohmann::json(TilePeripheral("tile", "configs/pcm_inference.yaml", options).name());
    };
    BOOST_CHECK_EXCEPTION(
        in_child_process(make), std::runtime_error, [](const std::exception& error) {
            return std::string(error.what()).find("mapping.weight_slices: a single tile") !=
                   std::string::npos;
        });
}

}  // namespace crosstile::test
