#include "sim/cost/read_costs.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/config/parts.h"
#include "sim/cost/machine_spec.h"

namespace crosstile {

PricedRead price_read(const Config& config, const ReadParameters& read, ReadDirection direction) {
    const Hardware& keys = config.hardware;
    const bool is_forward = direction == ReadDirection::forward;
    const auto summed_cells = static_cast<double>(is_forward ? keys.tile_rows : keys.tile_columns);
    const auto driven_cells = static_cast<double>(is_forward ? keys.tile_columns : keys.tile_rows);
    const auto adc_bits = static_cast<double>(charged_bits(read.out_res, keys.adc.bits));
    const auto dac_bits = static_cast<double>(bits_per_pass(config.analog, read));
    PricedRead priced;
    Variables point = array_variables(config);
    const auto pick = [&](const char* key, const std::optional<double>& given, double built_in,
                          double lowest = 0.0) {
        const auto by_part = figure_at(config, key, point, priced.warnings);
        if (by_part && !(*by_part >= lowest && *by_part <= 1)) {
            const Figure& figure = config.figures.at(key);
            figure.law.refuse(fmt::format("{} is outside the range of {}",
                                          format_quantity(*by_part, figure.dimension), key));
        }
        return by_part.value_or(given.value_or(built_in));
    };

    point["bits"] = point["input_bits"] = dac_bits;
    point["cells"] = driven_cells;
    const std::optional<double> width = dac_of(config.analog).width_steps(read);
    const double phase_time =
        pick("dac.pass_time", keys.dac.pass_time,
             width ? *width * keys.dac.step_time : keys.crossbar.read_time, 1e-12);
    point["pass_ns"] = phase_time * 1e9;
    const double dac_energy = pick("dac.conversion_energy", keys.dac.conversion_energy,
                                   keys.dac.energy_per_bit * dac_bits);
    const double volts = keys.crossbar.read_voltage;
    const double cell_energy = pick("crossbar.cell_energy", keys.crossbar.cell_energy,
                                    volts * volts * keys.crossbar.conductance * phase_time);

    point["bits"] = adc_bits;
    point["cells"] = summed_cells;
    const double adc_time = pick(
        "adc.conversion_time", keys.adc.conversion_time,
        adc_bits * (keys.adc.time_per_bit + keys.adc.time_per_bit_and_row * summed_cells), 1e-12);
    point["rate"] = 1 / adc_time;
    const double adc_energy = pick("adc.conversion_energy", keys.adc.conversion_energy,
                                   keys.adc.energy_per_bit * adc_bits +
                                       keys.adc.energy_per_level_squared * std::pow(4.0, adc_bits));
    // Its authors checked 3 to 6 bits. Up to 10 it stays within the scatter of measured converters.
    if (!keys.adc.conversion_energy && !config.figures.contains("adc.conversion_energy") &&
        (adc_bits < 3 || adc_bits > 10)) {
        priced.warnings.insert(fmt::format(
            "the built-in ADC law is used at bits = {}, outside its fitted range of 3 to 10",
            adc_bits));
    }
    // ZigZag-IMC's law, in square micrometres.
    const double area_law = std::exp2(adc_bits) * std::pow(10.0, 1.206 - 0.0369 * adc_bits);
    priced.adc_area = SquareMetres(pick("adc.area", keys.adc.area, area_law * 1e-12));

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
