#include "tests/sim/run/in_process.h"

// Kinds from outside the library. examples/kinds has a tile, an ADC and an optimizer.

namespace crosstile::test {
namespace {

/// Every access takes one time, and pays for opening a page if it starts in a new one.
class PagedMemory : public MemoryModel {
public:
    void add_keys(KeyList& keys) override {
        keys.add("page_energy", page_energy_).assumed("1 nJ").doc("Opening a page.");
        keys.add("access_time", access_).assumed("1 us").doc("Any access.");
    }
    [[nodiscard]] MemoryDesign design(const MemorySetup& setup) const override {
        const Meter pages = setup.meters.add(
            {.name = setup.name + "_pages", .component = "paging", .events = "pages"},
            {page_energy_});
        return {.carry = [pages, time = Timebase().ticks(access_), port = Server(),
                          open = std::uint64_t{1} << 60U](const Transfer& transfer,
                                                          Usage& usage) mutable {
            const std::uint64_t page =
                (transfer.extent.base + transfer.extent.offset % transfer.extent.size) / 64;
            usage.add(pages, std::exchange(open, page) == page ? 0 : 1);
            return Passage{port.serve(transfer.arrival, time), time};
        }};
    }

private:
    Joules page_energy_;
    Seconds access_;
};

/// One link that everything shares.
class Bus : public NetworkModel {
public:
    void add_keys(KeyList& keys) override { keys.use({"bandwidth", "byte_energy"}); }
    [[nodiscard]] NetworkDesign design(const NetworkSetup& setup) const override {
        return {.exits = {"bus"},
                .route = [](const Grid&, Point, Point) { return std::vector<Hop>(1); },
                .carry =
                    [bytes = setup.add_byte_meter(), bus = Pipe(setup.spec.bandwidth, {})](
                        const Transfer& transfer, Usage& usage) mutable {
                        usage.add(bytes, transfer.bytes, transfer.bytes);
                        return bus.carry(transfer.arrival, transfer.bytes);
                    }};
    }
};

class WeakDac : public DacModel {
public:
    void add_keys(KeyList& keys, AnalogParameters& analog) override {
        DacModel::add_keys(keys, analog);
        keys.add("gain", gain_).functional_mode_only().doc("Of every line.");
    }
    void distort(const ReadParameters& /*read*/, float* drives, std::int64_t count) const override {
        std::for_each(drives, drives + count,
                      [this](float& drive) { drive *= static_cast<float>(gain_); });
    }

private:
    double gain_ = 1;
};

class ThoroughNoiseManager : public NoiseManagerModel {
public:
    ThoroughNoiseManager() : NoiseManagerModel(7) {}
    [[nodiscard]] float scale(const ReadParameters& /*read*/, const float* /*x*/,
                              std::int64_t /*count*/, double& /*state*/) const override {
        return 0;
    }
};

class StubbornBoundManager : public BoundManagerModel {
public:
    [[nodiscard]] bool prepare_retry(const ReadParameters& /*read*/,
                                     const Retry& retry) const override {
        return retry.attempts < 4;
    }
};

class DampedDevice : public DeviceModel {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        DeviceModel::add_keys(keys, device);
        keys.add("response", response_).doc("The factor of every step.");
    }
    [[nodiscard]] float response(const DeviceParameters& /*device*/, const Cell& /*cell*/,
                                 int /*down*/) const override {
        return static_cast<float>(response_);
    }

private:
    double response_ = 1;
};

class GreedyMemory : public PagedMemory {
    void add_keys(KeyList& keys) override { keys.add("latency", latency_); }
    Seconds latency_;
};

const Registry& extended() {
    static const Registry registry = [] {
        Registry kinds;
        kinds.memories.add<PagedMemory>("paged");
        kinds.networks.add<Bus>("bus");
        kinds.dacs.add<WeakDac>("weak");
        kinds.noise_managers.add<ThoroughNoiseManager>("thorough");
        kinds.bound_managers.add<StubbornBoundManager>("stubborn");
        kinds.devices.add<DampedDevice>("damped");
        return kinds;
    }();
    return registry;
}

nlohmann::json with_kinds(const std::string& config, const std::string& settings,
                          const RunOptions& options = {}) {
    return OwnRun{
        .config = config, .settings = settings, .options = options, .registry = &extended()}
        .in_child();
}

constexpr RunOptions with_values{.mode = Mode::functional};

}  // namespace

BOOST_AUTO_TEST_CASE(a_memory_kind_gets_keys_addresses_and_a_row_of_its_own,
                     *boost::unit_test::tolerance(1e-9)) {
    // The input takes bytes 0 to 127 of the DRAM and the output the next 64: two pages, each once.
    const auto report =
        with_kinds("ideal", "dram.kind=paged dram.page_energy=3nJ dram.access_time=1ms");
    BOOST_TEST(total(report, "energy_by_component_j.paging") == 6e-9);
    BOOST_TEST(total(report, "energy_by_component_j.dram") == 0.0);
    BOOST_TEST(std::round(total(report, "latency_s") * 1e3) == 2.0);
    BOOST_TEST(report["config"]["buffer.page_energy"].get<double>() == 1e-9);
    BOOST_TEST(report["warnings"].empty());
}

BOOST_AUTO_TEST_CASE(a_key_of_a_kind_that_is_not_chosen_is_said_to_have_no_effect) {
    for (const auto& [settings, need] :
         {std::pair{"dram.page_energy=3nJ", "dram.kind paged"},
          {"dram.kind=paged dram.latency=1ns", "dram.kind single_port"}}) {
        const auto warnings = with_kinds("ideal", settings)["warnings"];
        BOOST_TEST_REQUIRE(warnings.size() == 1U);
        BOOST_TEST(warnings[0].get<std::string>().ends_with(std::string("without ") + need));
    }
}

BOOST_AUTO_TEST_CASE(a_network_kind_chooses_the_routes) {
    // Eight clusters each take 8 inputs; the fourth sums the 32 partial results of the other seven,
    // and sends the output back. The DRAM meets the network at a ninth node or at one of the eight.
    const auto report = with_kinds("ideal", "noc.kind=bus tile.rows=8 cluster.tiles=1");
    const double partial_sums = 7 * 32 * 2;
    BOOST_TEST(total(report, "forward.noc_byte_hops") >= partial_sums + 7 * 8 * 2);
    BOOST_TEST(total(report, "forward.noc_byte_hops") <= partial_sums + 8 * 8 * 2 + 32 * 2);
    BOOST_TEST(report["total"]["busiest"]["mesh_link"]["name"] == "chip0_router_x0y0.bus");
}

BOOST_AUTO_TEST_CASE(a_dac_kind_changes_the_values, *boost::unit_test::tolerance(1e-6)) {
    const std::string exact =
        "forward.is_perfect=false forward.out_noise=0 forward.out_res=0 dac.encoding=weak "
        "dac.gain=";
    const std::vector<double> full = with_kinds("ideal", exact + "1", with_values)["outputs"];
    const std::vector<double> half = with_kinds("ideal", exact + "0.5", with_values)["outputs"];
    BOOST_TEST_REQUIRE(full.size() == 32U);
    for (std::size_t index = 0; index < full.size(); ++index) {
        BOOST_TEST(full[index] == 2 * half[index]);
    }
}

BOOST_AUTO_TEST_CASE(manager_kinds_decide_skips_and_retries_and_are_charged_for_them) {
    const auto skipped = with_kinds("base", "forward.noise_management=thorough", with_values);
    BOOST_TEST(total(skipped, "forward.skipped_matvecs") == 1);
    BOOST_TEST(total(skipped, "forward.noise_management_ops") == 7 * 64 + 32);
    const auto retried =
        with_kinds("base", "forward.bound_management=stubborn forward.out_bound=1e-6", with_values);
    BOOST_TEST(total(retried, "forward.retry_matvecs") == 3);
    BOOST_TEST(total(retried, "forward.bound_management_ops") == 4 * 32 + 3 * 64);
}

BOOST_AUTO_TEST_CASE(a_device_kind_answers_the_pulses) {
    const auto outputs_after_training = [](const std::string& settings) {
        return with_kinds(
            "analog_sgd", "device.kind=damped " + settings,
            {.task = Task::training, .mode = Mode::functional, .steps = 3})["outputs"];
    };
    const auto untrained = outputs_after_training("optimizer.learning_rate=0");
    BOOST_TEST(outputs_after_training("device.response=0") == untrained);
    BOOST_TEST(outputs_after_training("device.response=1") != untrained);
}

BOOST_AUTO_TEST_CASE(a_kind_that_is_unknown_or_clashes_is_refused_by_name) {
    check_error([] { with_kinds("ideal", "dram.kind=pagd"); },
                {"dram.kind", "pagd", "single_port, paged"});
    Registry registry = extended();
    check_error([&] { registry.memories.add<PagedMemory>("paged"); },
                {"memory kind 'paged'", "twice"});
    check_error([&] { registry.networks.add<Bus>("mesh"); }, {"network kind 'mesh'", "twice"});
    registry.memories.add<GreedyMemory>("greedy");
    check_error([&] { load_config(source_file("configs/ideal.yaml"), {}, &registry); },
                {"buffer.latency", "taken"});
}

}  // namespace crosstile::test
