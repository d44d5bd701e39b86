#include "models/chip/machine.h"

#include <boost/test/unit_test.hpp>

#include "models/analog/assumed_activity.h"
#include "tests/support/child_process.h"

namespace crosstile::test {
namespace {

using Times = std::vector<Ticks>;

constexpr Seconds nanoseconds(double count) { return Seconds(count * 1e-9); }

/// Four clusters on a 2 x 2 mesh, with round figures: every port and link moves a byte a
/// nanosecond.
MachineSpec round_spec() {
    MachineSpec spec;
    spec.tiles_per_cluster = 1;
    spec.tile.adc_count = 16;
    spec.tile.forward =
        spec.tile.backward = {.pass_time = nanoseconds(100), .adc_time = nanoseconds(10)};
    spec.tile.manager = {.lanes = 64, .cycle = nanoseconds(1)};
    spec.tile.pulse.slot_time = nanoseconds(5);
    spec.core = {.lanes = 16, .cycle = nanoseconds(1), .cycles = {{1, 1, 1, 1, 1, 4}}};
    spec.local_buffer.bandwidth = spec.dram.bandwidth = spec.noc.bandwidth = BytesPerSecond(1e9);
    spec.noc.latency = nanoseconds(2);
    spec.dram.latency = nanoseconds(50);
    spec.dma.latency = nanoseconds(10);
    return spec;
}

/// Issues commands at time zero, and gives the nanosecond at which each ends.
class Bench : private Probe, private CommandListener {
public:
    explicit Bench(const AnalogParameters& parameters = unmanaged(),
                   const MachineSpec& spec = round_spec())
        : machine_(sc_core::sc_gen_unique_name("machine"), spec, parameters, {1, 4, 4, 1}, *this) {}

    static AnalogParameters unmanaged() {
        AnalogParameters parameters;
        parameters.forward.noise_management = parameters.backward.noise_management =
            NoiseManagement::none;
        parameters.update.update_management = parameters.update.update_bl_management = false;
        return parameters;
    }

    void move(const Place& from, const Place& to, std::int64_t bytes, std::uint32_t layer) {
        issue(machine_.between(from, to), layer).envelope.bytes = bytes;
    }
    void compute(const OpCounts& ops) { issue(machine_.to_core(0), 0).core_job.fields() = {ops}; }
    void use_tile(TileOperation operation, std::int64_t vectors, const AssumedRates& rates = {}) {
        const BlockShape shape{64, 100};
        issue(machine_.to_tile(0), 0).tile_job.fields() = {
            .operation = operation,
            .shape = shape,
            .source = &sources_.emplace_back(shape, machine_.parameters(), rates),
            .burst = {.count = vectors},
            .activity = &activity_};
    }
    Times run() {
        sc_core::sc_start();
        machine_.sequencer().rethrow_error();
        return ends_;
    }

private:
    Command& issue(const Path& path, std::uint32_t layer) {
        Command& command = machine_.sequencer().allocate();
        command.envelope.tag = {.layer = layer, .source = ends_.size()};
        ends_.push_back(0);
        machine_.sequencer().issue(command, path, *this);
        return command;
    }
    ResourceId add_resource(ResourceKind /*kind*/, const std::string& /*name*/) override {
        return 0;
    }
    void emit(const Event& /*event*/) override {}
    void on_done(Command& command) override {
        ends_[command.envelope.tag.source] = sc_core::sc_time_stamp().value() / 1000;
    }

    Machine machine_;
    std::deque<AssumedActivity> sources_;
    UpdateActivity activity_;
    Times ends_;
};

void check_ends(const std::function<void(Bench&)>& issue, const Times& expected,
                const AnalogParameters& parameters = Bench::unmanaged(),
                const MachineSpec& spec = round_spec()) {
    const Times ends = in_child_process([&] {
        Bench bench(parameters, spec);
        issue(bench);
        return bench.run();
    });
    BOOST_TEST(ends == expected, boost::test_tools::per_element());
}

constexpr Place cluster(std::int64_t index) { return {Place::Kind::registers, index}; }

}  // namespace

BOOST_AUTO_TEST_CASE(a_second_job_waits_for_the_first) {
    // 160 additions on 16 lanes; then 17 special functions in two rounds of four cycles.
    check_ends(
        [](Bench& bench) {
            bench.compute({{160}});
            bench.compute({{0, 0, 0, 0, 0, 17}});
        },
        {10, 18});
}

BOOST_AUTO_TEST_CASE(data_cuts_through_its_hops) {
    check_ends([](Bench& bench) { bench.move(cluster(0), cluster(2), 100, 0); }, {100 + 2 * 2});
}

BOOST_AUTO_TEST_CASE(two_layers_take_turns_on_a_link_and_the_earlier_layer_goes_first) {
    check_ends(
        [](Bench& bench) {
            bench.move(cluster(0), cluster(1), 30, 7);
            bench.move(cluster(0), cluster(1), 100, 3);
            bench.move(cluster(1), cluster(0), 100, 9);  // the other direction is a link of its own
        },
        {132, 102, 102});
}

BOOST_AUTO_TEST_CASE(routes_go_along_x_first) {
    // Cluster 2 is diagonally across from 0, so its route shares the link to 1 and not the one
    // to 3.
    check_ends(
        [](Bench& bench) {
            bench.move(cluster(0), cluster(2), 100, 0);
            bench.move(cluster(0), cluster(1), 10, 1);
            bench.move(cluster(0), cluster(3), 10, 1);
        },
        {104, 112, 12});
}

BOOST_AUTO_TEST_CASE(dram_accesses_overlap_in_their_latency) {
    const Place dram{Place::Kind::dram, 0};
    check_ends(
        [&](Bench& bench) {
            bench.move(dram, cluster(0), 20, 0);
            bench.move(dram, cluster(0), 20, 1);
        },
        {80, 100});
}

BOOST_AUTO_TEST_CASE(a_tiles_stages_overlap_across_vectors) {
    // A pass takes 100 ns, and 100 columns take 7 rounds of 10 ns behind it.
    check_ends([](Bench& bench) { bench.use_tile(TileOperation::forward, 3); }, {3 * 100 + 70});
}

BOOST_AUTO_TEST_CASE(a_burst_takes_as_long_as_its_vectors_sent_singly) {
    check_ends(
        [](Bench& bench) {
            for (int vector = 0; vector < 3; ++vector) {
                bench.use_tile(TileOperation::forward, 1);
            }
        },
        {170, 270, 370});
}

BOOST_AUTO_TEST_CASE(a_tile_empties_before_it_reads_the_other_way_or_updates) {
    // Backward converts 64 rows in 4 rounds; an update is 31 slots of 5 ns.
    check_ends(
        [](Bench& bench) {
            bench.use_tile(TileOperation::forward, 1);
            bench.use_tile(TileOperation::backward, 1);
            bench.use_tile(TileOperation::update, 2);
        },
        {170, 170 + 140, 310 + 2 * 155});
}

BOOST_AUTO_TEST_CASE(a_retry_goes_round_the_whole_tile) {
    AnalogParameters managed;
    managed.forward.bound_management = BoundManagement::iterative;
    // Scaling in takes 2 ns, each attempt 170 and a check of 2, the rescaling 1, scaling out 2.
    check_ends(
        [](Bench& bench) {
            bench.use_tile(TileOperation::forward, 1, {.forward = {.retry_rate = 1}});
        },
        {2 + 2 * 172 + 1 + 2}, managed);
}

BOOST_AUTO_TEST_CASE(a_bit_stream_makes_a_pass_for_each_bit) {
    MachineSpec spec = round_spec();
    spec.tile.forward.passes = 4;
    check_ends([](Bench& bench) { bench.use_tile(TileOperation::forward, 1); }, {4 * 100 + 70 + 2},
               Bench::unmanaged(), spec);
}

BOOST_AUTO_TEST_CASE(two_machines_in_one_simulation_share_nothing) {
    const Times ends = in_child_process([] {
        Bench first;
        Bench second;
        first.compute({{160}});
        second.compute({{32}});
        return Times{first.run()[0], second.run()[0]};
    });
    BOOST_TEST(ends == (Times{10, 2}), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(a_time_past_the_clock_is_an_error) {
    MachineSpec spec = round_spec();
    spec.core.cycle = Seconds(365 * 86400.0);
    BOOST_CHECK_EXCEPTION(
        check_ends([](Bench& bench) { bench.compute({{1}}); }, {}, Bench::unmanaged(), spec),
        std::runtime_error,
        [](const auto& error) { return error.what() == std::string(TimeOverflow().what()); });
}

}  // namespace crosstile::test
