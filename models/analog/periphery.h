#pragma once

#include <functional>

#include "models/analog/parameters.h"
#include "models/base/kinds.h"
#include "models/base/machine_spec.h"
#include "models/base/meters.h"

// The circuits around an array, in the order in which a vector meets them: noise manager, DACs,
// ADCs and bound manager. A kind gives its circuit's numerics and its cost; the tile queues them.

namespace crosstile {

/// What a circuit costs in one kind of read.
struct Circuit {
    /// Books what one vector of `lines` values uses, and returns how long it keeps the circuit. It
    /// is called once for each size, so it must not depend on anything else. Empty for no circuit.
    std::function<Seconds(std::int64_t lines, Usage& usage)> work;
    Footprint footprint;  ///< Of all its instances at one array.
};

/// A circuit is designed for each kind of read, since their resolutions may differ.
struct CircuitSetup {
    const TileSpec& tile;
    const AnalogParameters& analog;
    const ReadParameters& read;
    const ReadCosts& costs;  ///< What the config's keys and parts give for this read.
    Phase phase;             ///< `update` stands for a transfer's read.
    Meters& meters;

    [[nodiscard]] Meter add_meter(const MeterSpec& spec, const Price& price) const {
        return meters.add(spec, price, phase);
    }
    /// So many operations for each line, on the lanes of `manager.*`.
    [[nodiscard]] Circuit on_lanes(const std::string& meter, Count counted_as,
                                   std::int64_t ops_per_line) const;
};

/// Chosen by `dac.encoding`. Its circuit's time is that of a pass over the array.
class DacModel : public KindWith<AnalogParameters> {
public:
    /// By default, `dac.conversion_energy` for each line and `dac.pass_time`.
    [[nodiscard]] virtual Circuit design(const CircuitSetup& setup) const;
    void add_keys(KeyList& keys, AnalogParameters& analog) override;

    /// The input bits that a pass converts. A read takes passes until all have been sent.
    [[nodiscard]] virtual std::int64_t bits_per_pass(const AnalogParameters& /*analog*/,
                                                     const ReadParameters& read) const {
        return read.inp_bits;
    }
    /// Whether it sends two's complement, a digit in each pass, for the tile to shift and add.
    [[nodiscard]] virtual bool streams_digits() const { return false; }
    /// If the input sets a pulse's width: the steps of `dac.step_time` in the longest pulse. A cell
    /// then draws energy in proportion to the input, and otherwise to its square.
    [[nodiscard]] virtual std::optional<double> width_steps(const ReadParameters& /*read*/) const {
        return std::nullopt;
    }
    /// Changes the rounded inputs of a pass into what reaches the lines.
    virtual void distort(const ReadParameters& /*read*/, float* /*drives*/,
                         std::int64_t /*count*/) const {}
};

/// Chosen by `adc.kind`.
class AdcModel : public Kind {
public:
    [[nodiscard]] virtual Circuit design(const CircuitSetup& setup) const = 0;

    /// If false, quantise() replaces the rounding to steps of `out_res`.
    [[nodiscard]] virtual bool has_even_steps() const { return true; }
    /// Gets the outputs with their noise. Clipping to `out_bound` follows.
    virtual void quantise(const ReadParameters& /*read*/, float* /*outputs*/,
                          std::int64_t /*count*/) const {}
};

/// Chosen by `noise_management`, for each kind of read. Its keys are for functional mode.
class NoiseManagerModel : public KindWith<ReadParameters> {
public:
    /// `sweeps` over the inputs find the scale and apply it. With none, there is no manager.
    explicit NoiseManagerModel(std::int64_t sweeps) : sweeps_(sweeps) {}

    /// By default, its sweeps on the manager's lanes.
    [[nodiscard]] virtual Circuit design(const CircuitSetup& setup) const;
    /// What the inputs are divided by, and the outputs multiplied by. A vector with a scale of 0 is
    /// not read. `state` starts at 0, and is kept for each layer if keeps_state().
    [[nodiscard]] virtual float scale(const ReadParameters& read, const float* x,
                                      std::int64_t count, double& state) const = 0;
    [[nodiscard]] virtual bool keeps_state() const { return false; }
    [[nodiscard]] virtual bool sees_zero_vectors() const { return true; }

    [[nodiscard]] bool scales() const { return sweeps_ > 0; }

private:
    std::int64_t sweeps_;
};

/// A vector whose read has saturated. The next attempt divides it by `scale` times `reduction`.
struct Retry {
    const float* x;
    std::int64_t count;
    std::int32_t attempts;  ///< So far.
    float& scale;
    float& reduction;
};

/// Chosen by `bound_management`, for each kind of read. Its keys are for functional mode.
class BoundManagerModel : public KindWith<ReadParameters> {
public:
    /// The check of one pass's outputs. By default, one operation each on the manager's lanes.
    [[nodiscard]] virtual Circuit design(const CircuitSetup& setup) const;
    /// Returns whether to read again. It must refuse in the end.
    [[nodiscard]] virtual bool prepare_retry(const ReadParameters& read,
                                             const Retry& retry) const = 0;
    [[nodiscard]] virtual bool checks() const { return true; }
};

const DacModel& dac_of(const AnalogParameters& analog);
const AdcModel& adc_of(const AnalogParameters& analog);
/// A perfect read has the managers `none`.
const NoiseManagerModel& noise_manager_of(const ReadParameters& read);
const BoundManagerModel& bound_manager_of(const ReadParameters& read);

/// The scale at which no output saturates, even if all weights are `nm_assumed_wmax`.
float worst_case_scale(const ReadParameters& read, const float* x, std::int64_t count);

}  // namespace crosstile
