#include "models/analog/periphery.h"

#include <algorithm>
#include <cmath>

#include "models/analog/converters.h"
#include "models/analog/product.h"
#include "models/base/arithmetic.h"

namespace crosstile {

Circuit CircuitSetup::on_lanes(const std::string& meter, Count counted_as,
                               std::int64_t ops_per_line) const {
    const ManagerSpec manager = tile.manager;
    const Meter operations = add_meter({.name = meter,
                                        .component = "management",
                                        .events = "operations",
                                        .rounds = "cycles",
                                        .energy_keys = "manager.op_energy",
                                        .time_keys = "manager.frequency manager.lanes"},
                                       {manager.op_energy, manager.cycle});
    if (ops_per_line == 0) {
        return {};
    }
    return {[=](std::int64_t lines, Usage& usage) {
        const std::int64_t ops = lines * ops_per_line;
        const std::int64_t cycles = ceil_div(ops, manager.lanes);
        usage.count(counted_as, ops);
        usage.add(operations, ops, cycles);
        return cycles * manager.cycle;
    }};
}

void DacModel::add_keys(KeyList& keys, AnalogParameters& /*analog*/) {
    keys.use({"part", "conversion_energy", "energy_per_bit", "pass_time", "area", "leakage"});
}

Circuit DacModel::design(const CircuitSetup& setup) const {
    const Meter conversions = setup.add_meter(
        {.name = "dac",
         .component = "dac",
         .events = "conversions",
         .energy_keys = "dac.conversion_energy dac.energy_per_bit crossbar.read_phases"},
        {setup.costs.dac_energy});
    return {[conversions, time = setup.costs.pass_time](std::int64_t lines, Usage& usage) {
                usage.add(conversions, lines);
                return time;
            },
            setup.tile.footprint[Component::dac]};
}

Circuit NoiseManagerModel::design(const CircuitSetup& setup) const {
    return setup.on_lanes("noise_manager", Count::noise_management_ops, sweeps_);
}

Circuit BoundManagerModel::design(const CircuitSetup& setup) const {
    return setup.on_lanes("bound_manager", Count::bound_management_ops, checks() ? 1 : 0);
}

std::int64_t passes_of(const AnalogParameters& analog, const ReadParameters& read) {
    const std::int64_t bits = dac_of(analog).bits_per_pass(analog, read);
    return bits < read.inp_bits ? ceil_div(read.inp_bits, bits) : 1;
}

bool skips_zero_vectors(const ReadParameters& read) {
    return read.inp_noise == 0.0 && noise_manager_of(read).sees_zero_vectors();
}

float worst_case_scale(const ReadParameters& read, const float* x, std::int64_t count) {
    double positive = 0;
    double negative = 0;
    for (std::int64_t index = 0; index < count; ++index) {
        (x[index] > 0 ? positive : negative) += std::abs(x[index]);
    }
    const double peak = peak_of(x, count);
    const double step = step_of(read.inp_res, read.inp_bound);
    const double for_sum = std::max(positive, negative) * read.nm_assumed_wmax / read.out_bound;
    return static_cast<float>(
        std::max(peak, step > 0 ? std::min(for_sum, peak * read.max_bm_res / step) : for_sum));
}

}  // namespace crosstile
