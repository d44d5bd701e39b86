#include <numeric>

#include "tests/sim/run/in_process.h"
#include "tests/support/random_network.h"

namespace crosstile::test {

BOOST_AUTO_TEST_CASE(any_block_may_lie_on_any_tile_and_the_values_stay) {
    int moved_traffic = 0;
    for (unsigned seed = 0; seed < 4; ++seed) {
        OwnRun run{.config = seed % 2 == 0 ? "ttv2" : "pcm_inference",
                   .yaml = RandomNetwork(seed).yaml,
                   .settings = "tile.rows=32 tile.columns=8",
                   .options = {.task = seed % 2 == 0 ? Task::training : Task::inference,
                               .mode = Mode::functional,
                               .batch = 2}};
        const auto in_order = run.in_child();
        run.hooks.edit_mapping = [seed](Mapping& mapping) {
            std::vector<std::int64_t> tiles(static_cast<std::size_t>(mapping.plan.tiles_per_chip));
            std::iota(tiles.begin(), tiles.end(), 0);
            std::shuffle(tiles.begin(), tiles.end(), std::mt19937(seed));
            for (MappedMatrix& matrix : mapping.matrices) {
                for (std::int64_t& tile : matrix.placement) {
                    tile = tiles[static_cast<std::size_t>(tile)];
                }
            }
        };
        const auto scattered = run.in_child();
        BOOST_TEST(scattered["outputs"] == in_order["outputs"]);
        for (const char* count : {"forward.matvecs", "backward.matvecs", "update.pulses"}) {
            BOOST_TEST(total(scattered, count) == total(in_order, count));
        }
        moved_traffic +=
            total(scattered, "forward.noc_byte_hops") > total(in_order, "forward.noc_byte_hops")
                ? 1
                : 0;
    }
    BOOST_TEST(moved_traffic >= 3);
}

BOOST_AUTO_TEST_CASE(a_mapping_with_a_missing_or_a_shared_tile_is_refused) {
    for (const auto& [tile, fault] : {std::pair{2, "the machine has 2"}, {0, "overfills tile 0"}}) {
        OwnRun run{.settings = "tile.rows=32"};
        run.hooks.edit_mapping = [tile = tile](Mapping& mapping) {
            mapping.matrices[0].placement[1] = tile;
        };
        check_error([&] { static_cast<void>(run.in_child()); }, {"fc", fault});
    }
}

}  // namespace crosstile::test
