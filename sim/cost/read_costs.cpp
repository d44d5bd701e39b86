#include "sim/cost/read_costs.h"

#include <fmt/format.h>

#include "sim/config/parts.h"
#include "sim/cost/library/built_in.h"
#include "sim/cost/machine_spec.h"

namespace crosstile {
namespace {

constexpr double least_time = 1e-12;

void check_built_in_adc(double bits, std::set<std::string>& warnings) {
    const auto [lowest, highest] = built_in_figure("adc.built_in.energy").fitted.at("bits");
    if (bits < lowest || bits > highest) {
        warnings.insert(fmt::format(
            "the built-in ADC law is used at bits = {}, outside its fitted range of {} to {}", bits,
            lowest, highest));
    }
}

}  // namespace

PricedRead price_read(const Config& config, const ReadParameters& read, ReadDirection direction) {
    const Hardware& keys = config.hardware;
    const bool is_forward = direction == ReadDirection::forward;
    const auto summed_cells = static_cast<double>(is_forward ? keys.tile_rows : keys.tile_columns);
    const auto driven_cells = static_cast<double>(is_forward ? keys.tile_columns : keys.tile_rows);
    const auto adc_bits = static_cast<double>(charged_bits(read.out_res, keys.adc.bits));
    const auto dac_bits = static_cast<double>(bits_per_pass(config.analog, read));
    PricedRead priced;
    Variables point = array_variables(config);
    // The figure of the config's part, or else the key's value, if there is either.
    const auto chosen = [&](const char* key, const std::optional<double>& given,
                            double lowest = 0.0) {
        const auto by_part = figure_at(config, key, point, priced.warnings);
        if (by_part && !(*by_part >= lowest && *by_part <= 1)) {
            const Figure& figure = config.figures.at(key);
            figure.law.refuse(fmt::format("{} is outside the range of {}",
                                          format_quantity(*by_part, figure.dimension), key));
        }
        return by_part ? by_part : given;
    };
    const auto or_built_in = [&](const std::optional<double>& value, const char* label,
                                 const Variables& terms = {}) {
        return value ? *value : built_in_value(label, point, terms);
    };

    point["bits"] = point["input_bits"] = dac_bits;
    point["cells"] = driven_cells;
    const std::optional<double> width = dac_of(config.analog).width_steps(read);
    const double phase_time =
        chosen("dac.pass_time", keys.dac.pass_time, least_time)
            .value_or(width ? *width * keys.dac.step_time : keys.crossbar.read_time);
    point["pass_ns"] = phase_time * 1e9;
    const double dac_energy =
        or_built_in(chosen("dac.conversion_energy", keys.dac.conversion_energy),
                    "dac.built_in.energy", {{"energy_per_bit", keys.dac.energy_per_bit}});
    const double cell_energy = or_built_in(
        chosen("crossbar.cell_energy", keys.crossbar.cell_energy), "cell.built_in.read_energy");

    point["bits"] = adc_bits;
    point["cells"] = summed_cells;
    const double adc_time = or_built_in(
        chosen("adc.conversion_time", keys.adc.conversion_time, least_time), "adc.built_in.time",
        {{"time_per_bit", keys.adc.time_per_bit},
         {"time_per_bit_and_row", keys.adc.time_per_bit_and_row}});
    point["rate"] = 1 / adc_time;
    const auto chosen_energy = chosen("adc.conversion_energy", keys.adc.conversion_energy);
    if (!chosen_energy) {
        check_built_in_adc(adc_bits, priced.warnings);
    }
    const double adc_energy =
        or_built_in(chosen_energy, "adc.built_in.energy",
                    {{"energy_per_bit", keys.adc.energy_per_bit},
                     {"energy_per_level_squared", keys.adc.energy_per_level_squared}});
    priced.adc_area =
        SquareMetres(or_built_in(chosen("adc.area", keys.adc.area), "adc.built_in.area"));

    // The drivers and converters work in every phase, but each cell conducts in only one.
    const std::int64_t phases = keys.crossbar.read_phases;
    priced.costs = {.passes = passes_of(config.analog, read),
                    .pass_time = phases * Seconds(phase_time),
                    .cell_energy = Joules(cell_energy),
                    .dac_energy = phases * Joules(dac_energy),
                    .adc_time = Seconds(adc_time),
                    .adc_energy = phases * Joules(adc_energy)};
    return priced;
}

}  // namespace crosstile
