#pragma once

#include "models/analog/device.h"
#include "models/analog/optimizer.h"
#include "models/analog/periphery.h"

// The analog kinds that come with Crosstile. Each add_ function is in its kind's own file.

namespace crosstile {

const Kinds<DacModel>& built_in_dacs();
const Kinds<AdcModel>& built_in_adcs();
const Kinds<NoiseManagerModel>& built_in_noise_managers();
const Kinds<BoundManagerModel>& built_in_bound_managers();
const Kinds<DeviceModel>& built_in_devices();
const Kinds<OptimizerModel>& built_in_optimizers();

void add_amplitude(Kinds<DacModel>& kinds);
void add_pulse_width(Kinds<DacModel>& kinds);
void add_bit_stream(Kinds<DacModel>& kinds);

void add_multiplexed(Kinds<AdcModel>& kinds);

void add_none(Kinds<NoiseManagerModel>& kinds);
void add_abs_max(Kinds<NoiseManagerModel>& kinds);
void add_max(Kinds<NoiseManagerModel>& kinds);
void add_constant(Kinds<NoiseManagerModel>& kinds);
void add_average_abs_max(Kinds<NoiseManagerModel>& kinds);
void add_abs_max_np_sum(Kinds<NoiseManagerModel>& kinds);

void add_none(Kinds<BoundManagerModel>& kinds);
void add_iterative(Kinds<BoundManagerModel>& kinds);
void add_iterative_worst_case(Kinds<BoundManagerModel>& kinds);

void add_ideal(Kinds<DeviceModel>& kinds);
void add_pcm(Kinds<DeviceModel>& kinds);
void add_constant_step(Kinds<DeviceModel>& kinds);
void add_linear_step(Kinds<DeviceModel>& kinds);
void add_soft_bounds(Kinds<DeviceModel>& kinds);
void add_soft_bounds_reference(Kinds<DeviceModel>& kinds);
void add_exp_step(Kinds<DeviceModel>& kinds);
void add_pow_step(Kinds<DeviceModel>& kinds);
void add_piecewise_step(Kinds<DeviceModel>& kinds);
void add_hermes(Kinds<DeviceModel>& kinds);
void add_reram_wan(Kinds<DeviceModel>& kinds);
void add_reram_cmo(Kinds<DeviceModel>& kinds);
void add_statistics(Kinds<DeviceModel>& kinds);

void add_none(Kinds<OptimizerModel>& kinds);
void add_sgd(Kinds<OptimizerModel>& kinds);
void add_tiki_taka(Kinds<OptimizerModel>& kinds);
void add_ttv2(Kinds<OptimizerModel>& kinds);
void add_chopped_ttv2(Kinds<OptimizerModel>& kinds);
void add_agad(Kinds<OptimizerModel>& kinds);
void add_mixed_precision(Kinds<OptimizerModel>& kinds);
void add_hardware_aware(Kinds<OptimizerModel>& kinds);

}  // namespace crosstile
