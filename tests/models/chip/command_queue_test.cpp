#include "models/chip/command_queue.h"

#include <boost/test/unit_test.hpp>
#include <deque>
#include <map>
#include <random>

namespace crosstile::test {
namespace {

/// Mostly small, so that there are ties, but also too large for the bits of a rank.
std::uint64_t field_of(std::mt19937_64& random, unsigned bits) {
    return random() % 3 + (random() % 8 == 0 ? std::uint64_t{1} << (random() % bits) : 0);
}

}  // namespace

BOOST_AUTO_TEST_CASE(commands_leave_by_time_then_those_that_end_then_by_tag) {
    std::mt19937_64 random(1);
    const Path path(1);
    for (unsigned delay_bits = 0; delay_bits <= 56; delay_bits += 4) {
        std::deque<Command> commands;
        std::map<std::tuple<Ticks, bool, Tag>, const Command*> expected;
        CommandQueue queue;
        Ticks now = 0;
        while (commands.size() < 600 || !expected.empty()) {
            for (auto more = random() % 4; more > 0 && commands.size() < 600; --more) {
                Command& command = commands.emplace_back();
                const bool moves = random() % 3 > 0;
                command.next = path.data();
                command.end = path.data() + (moves ? 1 : 0);
                command.envelope.tag = {static_cast<std::int64_t>(field_of(random, 60)),
                                        static_cast<std::uint32_t>(field_of(random, 30)),
                                        static_cast<Phase>(random() % 3),
                                        static_cast<std::int64_t>(field_of(random, 60)),
                                        field_of(random, 50) << 10U | commands.size()};
                const Ticks time = now + (random() % 4 << random() % (delay_bits + 1));
                expected[{time, moves, command.envelope.tag}] = &command;
                queue.push(time, command);
            }
            BOOST_TEST_REQUIRE(queue.empty() == expected.empty());
            if (!expected.empty()) {
                const auto first = expected.extract(expected.begin());
                now = std::get<Ticks>(first.key());
                BOOST_TEST_REQUIRE(queue.next_time() == now);
                BOOST_TEST_REQUIRE(&queue.pop() == first.mapped());
            }
        }
        BOOST_TEST(queue.empty());
    }
}

}  // namespace crosstile::test
