#include "sim/trace/interval_union.h"

#include <boost/test/unit_test.hpp>
#include <random>

namespace crosstile::test {

BOOST_AUTO_TEST_CASE(a_union_is_as_long_as_the_ticks_that_any_interval_covers) {
    std::mt19937_64 random(1);
    for (int round = 0; round < 200; ++round) {
        const Ticks longest = 1 + random() % 12;
        const Ticks longest_wait = 1 + random() % 400;
        IntervalUnion intervals;
        std::vector<bool> covered(2000);
        for (Ticks now = random() % 2; now < 1000; now += random() % 16) {
            const Ticks begin = now + (random() % 2 == 0 ? 0 : random() % longest_wait);
            const Ticks end = begin + random() % (longest + 1);
            intervals.add(begin, end);
            for (Ticks tick = begin; tick < end; ++tick) {
                covered[tick] = true;
            }
            if (intervals.is_crowded()) {
                intervals.settle(now);
            }
        }
        BOOST_TEST(intervals.length() == static_cast<Ticks>(std::ranges::count(covered, true)));
    }
}

}  // namespace crosstile::test
