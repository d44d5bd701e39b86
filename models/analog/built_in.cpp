#include "models/analog/built_in.h"

// Each list is in the order of its enumeration in parameters.h, whose values select from it.

namespace crosstile {
namespace {

template <typename Model>
Kinds<Model> listed(const char* section, std::initializer_list<void (*)(Kinds<Model>&)> adders) {
    Kinds<Model> kinds(section);
    for (const auto add : adders) {
        add(kinds);
    }
    return kinds;
}

/// Past the end of the enumeration come the kinds that a user has registered.
template <typename Model, typename Enum>
const Model& selected(const Kinds<Model>& built_in, Enum kind, const Model* outside) {
    const auto index = static_cast<std::size_t>(kind);
    return index < built_in.size() || outside == nullptr ? built_in.at(index) : *outside;
}

}  // namespace

const Kinds<DacModel>& built_in_dacs() {
    static const auto kinds =
        listed<DacModel>("DAC", {add_amplitude, add_pulse_width, add_bit_stream});
    return kinds;
}

const Kinds<AdcModel>& built_in_adcs() {
    static const auto kinds = listed<AdcModel>("ADC", {add_multiplexed});
    return kinds;
}

const Kinds<NoiseManagerModel>& built_in_noise_managers() {
    static const auto kinds = listed<NoiseManagerModel>(
        "noise manager",
        {add_none, add_abs_max, add_max, add_constant, add_average_abs_max, add_abs_max_np_sum});
    return kinds;
}

const Kinds<BoundManagerModel>& built_in_bound_managers() {
    static const auto kinds = listed<BoundManagerModel>(
        "bound manager", {add_none, add_iterative, add_iterative_worst_case});
    return kinds;
}

const Kinds<DeviceModel>& built_in_devices() {
    static const auto kinds = listed<DeviceModel>(
        "device", {add_ideal, add_pcm, add_constant_step, add_linear_step, add_soft_bounds,
                   add_soft_bounds_reference, add_exp_step, add_pow_step, add_piecewise_step,
                   add_hermes, add_reram_wan, add_reram_cmo, add_statistics});
    return kinds;
}

const Kinds<OptimizerModel>& built_in_optimizers() {
    static const auto kinds = listed<OptimizerModel>(
        "optimizer", {add_none, add_sgd, add_tiki_taka, add_ttv2, add_chopped_ttv2, add_agad,
                      add_mixed_precision, add_hardware_aware});
    return kinds;
}

const DacModel& dac_of(const AnalogParameters& analog) {
    return selected(built_in_dacs(), analog.encoding, analog.dac);
}

const AdcModel& adc_of(const AnalogParameters& analog) {
    return analog.adc == nullptr ? built_in_adcs().at(0) : *analog.adc;
}

const NoiseManagerModel& noise_manager_of(const ReadParameters& read) {
    return selected(built_in_noise_managers(),
                    read.is_perfect ? NoiseManagement::none : read.noise_management,
                    read.noise_manager);
}

const BoundManagerModel& bound_manager_of(const ReadParameters& read) {
    return selected(built_in_bound_managers(),
                    read.is_perfect ? BoundManagement::none : read.bound_management,
                    read.bound_manager);
}

const DeviceModel& model_of(const DeviceParameters& device) {
    return selected(built_in_devices(), device.kind, device.model);
}

const OptimizerModel& model_of(const OptimizerParameters& optimizer) {
    return selected(built_in_optimizers(), optimizer.kind, optimizer.model);
}

}  // namespace crosstile
