#include "models/kinds/tiles/array_design.h"

#include "models/analog/optimizer.h"

namespace crosstile {
namespace {

Meter add_pulse_meter(const CircuitSetup& setup, const char* name) {
    return setup.add_meter(
        {.name = name, .component = "update", .events = "pulses", .energy_keys = "pulse.energy"},
        {setup.tile.pulse.pulse_energy});
}

}  // namespace

Effort::Effort(const Circuit& circuit, std::int64_t lines) {
    if (circuit.work) {
        time = Timebase().ticks(circuit.work(lines, usage));
    }
}

ReadDesign::ReadDesign(const CircuitSetup& setup, std::int64_t line_length)
    : passes(setup.costs.passes),
      cells(setup.add_meter(
          {.name = "cell_read",
           .component = "crossbar",
           .events = "cells at full load",
           .rounds = "passes",
           .energy_keys = "crossbar.cell_energy crossbar.read_voltage crossbar.conductance",
           .time_keys = "dac.pass_time crossbar.read_time dac.step_time crossbar.read_phases"},
          {setup.costs.cell_energy, setup.costs.pass_time})),
      checks(setup.meters.named("bound_manager")),
      line_length_(line_length),
      wire_(setup.add_meter({.name = "wire",
                             .component = "crossbar",
                             .events = "cell lengths",
                             .energy_keys = "crossbar.wire_energy crossbar.read_phases"},
                            {setup.tile.wire_energy})),
      scale_inputs_(noise_manager_of(setup.read).design(setup)),
      dacs_(dac_of(setup.analog).design(setup)),
      adcs_(adc_of(setup.analog).design(setup)),
      check_(bound_manager_of(setup.read).design(setup)),
      rescale_for_retry_(setup.on_lanes("bound_manager", Count::bound_management_ops, 1)),
      shift_and_add_(setup.on_lanes("bound_manager", Count::digital_ops, 1)),
      scale_outputs_(setup.on_lanes("bound_manager", Count::noise_management_ops,
                                    noise_manager_of(setup.read).scales() ? 1 : 0)) {
    if (!dacs_.work || !adcs_.work) {
        throw std::invalid_argument(std::string("the kind chosen for the ") +
                                    (dacs_.work ? "ADC" : "DAC") + " gives no work function");
    }
}

const ReadEfforts& ReadDesign::efforts(std::int64_t inputs, std::int64_t outputs) const {
    const std::int64_t size = inputs << 32U | outputs;
    if (const auto known = by_size_.find(size); known != by_size_.end()) {
        return known->second;
    }
    Usage unused;
    ReadEfforts made{
        .scale_inputs = {scale_inputs_, inputs},
        .rescale_for_retry = {rescale_for_retry_, inputs},
        .pass = {dacs_, inputs},
        .convert = {adcs_, outputs},
        .check = {check_, outputs},
        .shift_and_add = {shift_and_add_, outputs},
        .scale_outputs = {scale_outputs_, outputs},
        .outputs = outputs,
        .interval = passes * std::max(dacs_.work(inputs, unused), adcs_.work(outputs, unused))};
    made.pass.usage.count(Count::dac_conversions, inputs);
    made.pass.usage.add(wire_, inputs * line_length_);
    made.convert.usage.count(Count::adc_conversions, outputs);
    return by_size_.emplace(size, std::move(made)).first->second;
}

void ReadDesign::add_footprints(PerEnum<Component, Footprint>& largest) const {
    Footprint managers = scale_inputs_.footprint;
    managers += check_.footprint;
    for (const auto& [component, own] : {std::pair{Component::dac, dacs_.footprint},
                                         {Component::adc, adcs_.footprint},
                                         {Component::management, managers}}) {
        largest[component] = larger_of(largest[component], own);
    }
}

WriteDesign::WriteDesign(const CircuitSetup& setup)
    : line_slots(setup.add_meter({.name = "pulse_line",
                                  .component = "update",
                                  .events = "line slots",
                                  .rounds = "slots",
                                  .energy_keys = "pulse.line_energy",
                                  .time_keys = "pulse.slot_time"},
                                 {setup.tile.pulse.line_energy, setup.tile.pulse.slot_time})),
      weight_pulses(add_pulse_meter(setup, "weight_pulse")),
      fast_pulses(add_pulse_meter(setup, "fast_pulse")),
      programming(
          setup.meters.add({.name = "programming",
                            .component = "programming",
                            .events = "cells",
                            .rounds = "rows",
                            .energy_keys = "programming.cell_energy",
                            .time_keys = "programming.row_time"},
                           {setup.tile.programming.cell_energy, setup.tile.programming.row_time})),
      optimizer_(model_of(setup.analog.optimizer).design(setup)),
      management_(setup.on_lanes(
          "noise_manager", Count::optimizer_ops,
          setup.analog.update.update_management || setup.analog.update.update_bl_management ? 1
                                                                                            : 0)) {}

const WriteDesign::Efforts& WriteDesign::efforts(std::int64_t lines) const {
    if (const auto known = by_size_.find(lines); known != by_size_.end()) {
        return known->second;
    }
    return by_size_.emplace(lines, Efforts{{optimizer_, lines}, {management_, lines}})
        .first->second;
}

}  // namespace crosstile
