#include "sim/values/value_notes.h"

#include <fmt/format.h>

#include "models/analog/optimizer_traits.h"
#include "sim/io/text.h"

namespace crosstile {

void add_layer_measures(RunReport& report, const Target& target, NetworkState& state,
                        const std::vector<ProgramValues::Error>& errors) {
    for (std::size_t layer = 0; layer < errors.size(); ++layer) {
        if (errors[layer].squared_exact > 0) {
            report.layers[layer].relative_error =
                std::sqrt(errors[layer].squared_error / errors[layer].squared_exact);
        }
    }
    for (std::size_t index = 0;
         target.config.calibration.samples > 0 && index < state.matrices.size(); ++index) {
        if (auto& tiles = state.matrices[index].tiles; !tiles.empty()) {
            report.layers[target.graph.nodes[target.mapping.matrices[index].users[0]].layer]
                .adc_bound = tiles[0].forward_read().output_bound();
        }
    }
}

void add_saved_range_notes(RunReport& report, const Target& target) {
    std::int64_t used = 0;
    std::vector<std::string> unused;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        const Parameter& parameter = target.graph.parameters[matrix.parameter];
        const bool is_analog =
            matrix.is_on_tiles() && !has_digital_tiles(target.parameters_of(matrix));
        used +=
            is_analog && !(parameter.input_range_file.empty() && parameter.out_scale_file.empty())
                ? 1
                : 0;
        if (!is_analog && !parameter.input_range_file.empty()) {
            unused.push_back(in_quotes(parameter.name));
        }
    }
    if (used > 0) {
        report.assumptions.push_back(fmt::format(
            "The tiles of {} weight matrices take the input ranges and output scales that were "
            "saved with the weights; the scales replace mapping.weight_scaling_omega.",
            used));
    }
    if (!unused.empty()) {
        report.warnings.push_back(
            "digital layers do not clip their inputs, so the saved input "
            "ranges of " +
            joined(unused) + " have no effect");
    }
}

void add_value_notes(RunReport& report, const Config& config, const NetworkState& state,
                     const FunctionalSetup& setup, Task task) {
    const bool trains = task == Task::training;
    if (!state.drawn.empty()) {
        report.assumptions.push_back(
            report.generation ? fmt::format("{} parameters were drawn at random, since the "
                                            "workload has no values for them.",
                                            state.drawn.size())
                              : "These parameters were drawn at random, as PyTorch draws them: " +
                                    printable(joined(state.drawn)) + ".");
        if (!trains) {
            report.warnings.push_back(
                fmt::format("the workload has no values for {} parameters, such as {}, so they "
                            "are random and its outputs mean nothing",
                            state.drawn.size(), in_quotes(state.drawn[0])));
        }
    }
    if (!(trains ? setup.training : setup.test)) {
        report.assumptions.emplace_back(
            report.generation ? "No --input was given, so the prompts are random tokens."
                              : "No data was given, so inputs are uniform in [0, 1), indices are 1 "
                                "and labels are "
                                "random.");
    }
    if (trains && !trains_off_chip(config.analog) && !model_of(config.analog.device).has_steps() &&
        !has_digital_tiles(config.analog)) {
        report.assumptions.emplace_back(
            "The ideal device takes its updates exactly, so they are charged no pulses.");
    }
    if ((trains && setup.test) || config.calibration.samples > 0 || !report.drift.empty()) {
        report.assumptions.emplace_back(
            "Testing during training, calibration, drift compensation and later drift times "
            "are outside the totals.");
    }
}

}  // namespace crosstile
