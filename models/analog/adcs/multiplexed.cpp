#include "models/analog/built_in.h"
#include "models/base/arithmetic.h"

namespace crosstile {
namespace {

/// Outputs share `adc.count` converters: time goes by whole rounds, energy by outputs read.
class MultiplexedAdc : public AdcModel {
public:
    void add_keys(KeyList& keys) override {
        keys.use({"part", "count", "conversion_energy", "energy_per_bit",
                  "energy_per_level_squared", "conversion_time", "time_per_bit",
                  "time_per_bit_and_row", "area", "leakage"});
    }

    [[nodiscard]] Circuit design(const CircuitSetup& setup) const override {
        const Seconds round_time = setup.costs.adc_time;
        const Meter conversions = setup.add_meter(
            {.name = "adc",
             .component = "adc",
             .events = "conversions",
             .rounds = "rounds",
             .energy_keys = "adc.conversion_energy adc.energy_per_bit "
                            "adc.energy_per_level_squared crossbar.read_phases",
             .time_keys =
                 "adc.conversion_time adc.time_per_bit adc.time_per_bit_and_row adc.count"},
            {setup.costs.adc_energy, round_time});
        return {[=, converters = setup.tile.adc_count](std::int64_t outputs, Usage& usage) {
                    const std::int64_t rounds = ceil_div(outputs, converters);
                    usage.add(conversions, outputs, rounds);
                    return rounds * round_time;
                },
                setup.tile.footprint[Component::adc]};
    }
};

}  // namespace

void add_multiplexed(Kinds<AdcModel>& kinds) { kinds.add<MultiplexedAdc>("multiplexed"); }

}  // namespace crosstile
