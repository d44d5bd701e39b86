#include <boost/test/unit_test.hpp>
#include <random>

#include "models/analog/assumed_activity.h"
#include "models/tile/tile.h"
#include "tests/support/child_process.h"

namespace crosstile::test {
namespace {

/// A probe as released programs wrote them.
struct EventSums : Probe {
    ResourceId add_resource(ResourceKind /*kind*/, const std::string& /*name*/) override {
        return 0;
    }
    void emit(const Event& event) override {
        for (const Tally& tally : event.counts) {
            usage.counts[tally.what] += tally.amount;
        }
        for (const Charge& charge : event.energy) {
            usage.energy[charge.component] += charge.energy;
        }
        usage.items += *event.items;
        end = event.service.end;
    }

    TileUsage usage;
    Ticks end = 0;
};

struct Sender : sc_core::sc_module {
    Sender(const sc_core::sc_module_name& name, Unit& unit) : sc_module(name), port("port", unit) {}

    UnitPort port;
};

nlohmann::json figures_of(const TileUsage& usage, Ticks end) {
    nlohmann::json figures{end};
    for (const Count count :
         {Count::retry_matvecs, Count::skipped_matvecs, Count::adc_conversions,
          Count::noise_management_ops, Count::bound_management_ops, Count::digital_ops}) {
        figures.push_back(usage.counts[count]);
    }
    for (const Joules energy : usage.energy.values) {
        figures.push_back(energy.value() * 1e12);
    }
    for (const ItemUse& use : usage.items.values) {
        figures.insert(figures.end(), {use.events, use.rounds});
    }
    return figures;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_released_array_and_a_tiles_released_events_agree,
                     *boost::unit_test::tolerance(1e-9)) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        const auto both = in_child_process([seed] {
            std::mt19937 random(seed);
            const auto up_to = [&](int most) {
                return std::uniform_int_distribution<std::int64_t>(1, most)(random);
            };
            const auto time = [&] { return up_to(50) * Seconds(1e-9); };
            const auto energy = [&] { return up_to(50) * Joules(1e-15); };
            const TileSpec spec{.adc_count = up_to(64),
                                .forward = {up_to(3), time(), energy(), energy(), time(), energy()},
                                .wire_energy = energy(),
                                .manager = {up_to(64), time(), energy()},
                                .holds_samples = seed % 2 == 0};
            AnalogParameters parameters;
            parameters.forward.noise_management = static_cast<NoiseManagement>(seed % 6);
            parameters.forward.bound_management = static_cast<BoundManagement>(seed % 3);
            const BlockShape shape{up_to(512), up_to(512)};
            const AssumedRates rates{
                .forward = {.retry_rate = 0.7, .zero_share = 0.2, .crossbar_load = 0.1}};

            Array array("array", spec);
            std::vector<ReadActivity> reads;
            AssumedActivity(shape, parameters, rates)
                .read(ReadDirection::forward, {.count = 9}, {}, {}, reads);
            TileUsage usage;
            Ticks end = 0;
            for (const ReadActivity& read : reads) {
                end = array.read(
                    0, {parameters.forward, spec.forward, shape.rows, shape.columns, false}, read,
                    usage);
            }

            EventSums probe;
            Tile tile("tile", spec, parameters, probe);
            Sender sender("sender", tile);
            sc_core::sc_start(sc_core::SC_ZERO_TIME);
            AssumedActivity source(shape, parameters, rates);
            tlm::tlm_generic_payload payload;
            auto* job = new Extension<TileJob>;  // the payload deletes its extensions
            job->fields() = {.shape = shape, .source = &source, .burst = {.count = 9}};
            payload.set_extension(job);
            payload.set_extension(new Extension<Envelope>);
            sender.port.send(payload, 0);
            return nlohmann::json{figures_of(usage, end), figures_of(probe.usage, probe.end)};
        });
        BOOST_TEST(both[0].get<std::vector<double>>() == both[1].get<std::vector<double>>(),
                   boost::test_tools::per_element());
    }
}

}  // namespace crosstile::test
