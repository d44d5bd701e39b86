#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

// What a tile computes, under aihwkit's names and with its defaults. Costs are in machine_spec.h.

namespace crosstile {

class AdcModel;
class BoundManagerModel;
class ConductanceTable;
class DacModel;
class DeviceModel;
class NoiseManagerModel;
class OptimizerModel;
class TileModel;

// An enumeration lists the built-in kinds. A value past its end stands for a registered kind, and
// the struct's pointer then leads to that kind. The pointers own nothing.

enum class NoiseManagement { none, abs_max, max, constant, average_abs_max, abs_max_np_sum };
enum class BoundManagement { none, iterative, iterative_worst_case };
enum class WeightNoise { none, additive_constant, pcm_read };
/// The shape of input and output noise. Each has the standard deviation that the key gives.
enum class NoiseShape { gaussian, uniform, laplacian, poisson };
enum class InputEncoding { amplitude, pulse_width, bit_stream };

struct ReadParameters {
    bool is_perfect = false;
    double inp_bound = 1.0;
    double inp_res = 1.0 / 126;
    double inp_noise = 0.0;
    NoiseShape inp_noise_type = NoiseShape::gaussian;
    bool inp_sto_round = false;
    double out_bound = 12.0;
    double out_res = 1.0 / 510;
    double out_noise = 0.06;
    NoiseShape out_noise_type = NoiseShape::gaussian;
    bool out_sto_round = false;
    double out_scale = 1.0;
    double w_noise = 0.0;
    WeightNoise w_noise_type = WeightNoise::none;
    double ir_drop = 0.0;
    double ir_drop_g_ratio = 571428.5714285714;
    NoiseManagement noise_management = NoiseManagement::abs_max;
    double nm_thres = 0.0;
    double nm_assumed_wmax = 0.6;
    double nm_decay = 0.001;
    BoundManagement bound_management = BoundManagement::none;
    std::int64_t max_bm_factor = 1000;
    double max_bm_res = 0.25;
    bool bm_test_negative_bound = true;
    /// Reduced precision p (steps of 1/p) of what enters and leaves the tile; 0 is off.
    std::int64_t inp_precision = 0;
    std::int64_t out_precision = 0;
    /// The DAC resolution that this read is charged for, and that a bit stream sends.
    std::int64_t inp_bits = 7;
    const NoiseManagerModel* noise_manager = nullptr;
    const BoundManagerModel* bound_manager = nullptr;
};

struct UpdateParameters {
    std::int64_t desired_bl = 31;
    bool fixed_bl = true;
    bool update_bl_management = true;
    bool update_management = true;
};

enum class DeviceKind {
    ideal,  ///< Stores and updates weights exactly.
    pcm,    ///< For inference: programming noise, drift and read noise.
    constant_step,
    linear_step,
    soft_bounds,
    soft_bounds_reference,
    exp_step,
    pow_step,
    piecewise_step,
    // For inference, like pcm:
    hermes,
    hermes_one_device,
    reram_wan,
    reram_cmo,
    statistics
};

struct DeviceParameters {
    DeviceKind kind = DeviceKind::constant_step;
    double dw_min = 0.001;
    double dw_min_dtod = 0.3;
    bool dw_min_dtod_log_normal = false;
    double dw_min_std = 0.3;
    double up_down = 0.0;
    double up_down_dtod = 0.01;
    double w_max = 0.6;
    double w_max_dtod = 0.3;
    double w_min = -0.6;
    double w_min_dtod = 0.3;
    double corrupt_devices_prob = 0.0;
    double corrupt_devices_range = 0.1;
    double lifetime = 0.0;
    double lifetime_dtod = 0.0;
    bool mult_noise = true;
    double write_noise_std = 0.0;
    // linear_step; exp_step shares the two gammas
    double gamma_up = 0.0;
    double gamma_down = 0.0;
    double gamma_up_dtod = 0.05;
    double gamma_down_dtod = 0.05;
    bool mean_bound_reference = true;
    // soft_bounds_reference
    double reference_mean = 0.0;
    double reference_std = 0.0;
    bool subtract_symmetry_point = false;
    // exp_step: aihwkit's A_up, A_down, a and b
    double a_up = 0.00081;
    double a_down = 0.36833;
    double a = 0.244;
    double b = 0.2425;
    // pow_step
    double pow_gamma = 1.0;
    double pow_gamma_dtod = 0.1;
    // piecewise_step
    std::vector<double> piecewise_up{1.0};
    std::vector<double> piecewise_down{1.0};
    // pcm
    double prog_noise_scale = 1.0;
    double read_noise_scale = 1.0;
    double drift_scale = 1.0;
    bool drift_compensation = true;
    const DeviceModel* model = nullptr;
    // Devices that drift. Conductances are in siemens, and the kind gives what is left empty.
    std::optional<double> g_max{};
    std::optional<double> g_min{};
    std::optional<double> t_0{};
    std::optional<double> t_read{};
    double corrupt_devices_high = 0.0;
    bool compensate_columns = false;
    bool compensate_to_targets = false;
    std::shared_ptr<const ConductanceTable> table{};
    double acceptance_range = 0.2;  ///< Of reram_cmo, in percent.
    /// For a device that takes pulses: the inference device as which it drifts afterwards.
    const DeviceModel* drift_model = nullptr;
    // exp_step
    double dw_min_std_add = 0.0;
    double dw_min_std_slope = 0.0;
    // Where a refresh's reset leaves a device.
    double reset = 0.0;
    double reset_dtod = 0.0;
    double reset_std = 0.01;
};

enum class UnitCellKind { single, vector, one_sided };
enum class UpdatePolicy { all, single_fixed, single_sequential, single_random };

/// Several devices that hold one weight together.
struct UnitCellParameters {
    UnitCellKind kind = UnitCellKind::single;
    // vector
    std::int64_t devices = 2;
    UpdatePolicy update_policy = UpdatePolicy::all;
    std::int64_t first_update_idx = 0;
    std::vector<double> gamma_vec{0.0};  ///< A lone zero stands for the mean.
    // one_sided
    std::int64_t refresh_every = 0;
    bool units_in_mbatch = true;
    double refresh_upper_thres = 0.75;
    double refresh_lower_thres = 0.25;

    /// Arrays of signed weights on a tile's lines. A one-sided pair is one.
    [[nodiscard]] std::int64_t arrays() const { return kind == UnitCellKind::vector ? devices : 1; }
    /// How many of a cell's devices take each of its pulses.
    [[nodiscard]] std::int64_t pulsed_devices() const {
        return update_policy == UpdatePolicy::all ? arrays() : 1;
    }
    [[nodiscard]] bool refreshes() const {
        return kind == UnitCellKind::one_sided && refresh_every > 0;
    }
};

enum class OptimizerKind {
    none,
    sgd,
    tiki_taka,
    ttv2,
    chopped_ttv2,
    agad,
    mixed_precision,
    hardware_aware
};

struct OptimizerParameters {
    OptimizerKind kind = OptimizerKind::none;
    double learning_rate = 0.1;
    double transfer_every = 1.0;
    double transfer_lr = 1.0;
    // the Tiki-Taka family
    DeviceParameters fast_device;
    ReadParameters transfer_forward;
    UpdateParameters transfer_update;
    double gamma = 0.0;
    bool units_in_mbatch = true;
    std::int64_t n_reads_per_transfer = 1;
    double fast_lr = 1.0;
    bool scale_fast_lr = true;
    bool scale_transfer_lr = true;
    // ttv2, chopped_ttv2 and agad
    double buffer_granularity = 1.0;
    double auto_granularity = 0.0;
    double momentum = 0.0;
    bool forget_buffer = true;
    bool auto_scale = false;
    double auto_momentum = 0.99;
    bool correct_gradient_magnitudes = false;
    double in_chop_prob = 0.0;
    bool in_chop_random = true;
    double out_chop_prob = 0.0;
    double tail_weightening = 50.0;
    // mixed_precision
    std::int64_t n_rows_per_transfer = -1;
    std::int64_t n_x_bins = 0;
    std::int64_t n_d_bins = 0;
    bool stoc_round_x = true;
    bool stoc_round_d = true;
    const OptimizerModel* model = nullptr;
};

/// How a weight matrix becomes conductances.
struct WeightParameters {
    double weight_scaling_omega = 0.0;
    bool weight_scaling_columnwise = false;
    std::int64_t weight_slices = 1;     ///< Arrays that share a weight's bits.
    std::int64_t slice_bits = 2;        ///< Magnitude bits in each, if there are several.
    std::int64_t weight_precision = 0;  ///< Reduced precision p of the weights read; 0 is off.
    bool weight_sto_round = false;
};

/// The operands of a digital tile, in bits. Both are 0 on an analog one.
struct OperandWidths {
    std::int64_t weight_bits = 0;
    std::int64_t input_bits = 0;
};

class BoundChecker;

struct AnalogParameters {
    ReadParameters forward;
    ReadParameters backward;
    UpdateParameters update;
    DeviceParameters device;
    OptimizerParameters optimizer;
    WeightParameters weights;
    InputEncoding encoding = InputEncoding::amplitude;
    std::int64_t stream_bits = 1;  ///< Input bits in each pass of a bit stream.
    double off_conductance = 0.1;  ///< What a weight of zero draws, as a share of the largest.
    /// Checks the outputs of reads with bound management in place of the model; not owned.
    BoundChecker* bound_checker = nullptr;
    const DacModel* dac = nullptr;
    const AdcModel* adc = nullptr;    ///< Null for the built-in kind.
    const TileModel* tile = nullptr;  ///< Null for the built-in kind.
    UnitCellParameters unit_cell{};
    /// aihwkit's mask: an output that reached `forward.out_bound` passes no gradient back.
    bool masks_gradients = false;
    OperandWidths operands;
};

/// Whether tiles hold copies of weights that live in memory, and multiply them exactly.
inline bool has_digital_tiles(const AnalogParameters& analog) {
    return analog.operands.weight_bits > 0;
}

/// Passes over the array for one attempt. A bit stream sends two's complement.
std::int64_t passes_of(const AnalogParameters& analog, const ReadParameters& read);

/// Whether noise management sees that a vector is zero, and leaves the array alone.
bool skips_zero_vectors(const ReadParameters& read);

}  // namespace crosstile
