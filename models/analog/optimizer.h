#pragma once

#include <memory>

#include "models/analog/device_array.h"
#include "models/analog/optimizer_traits.h"

namespace crosstile {

/// One group of a block, as an optimizer sees it.
struct TrainedGroup {
    const AnalogParameters& parameters;
    DeviceArray& weights;
    DeviceArray* fast;
    std::int64_t first_input;
    std::int64_t first_output;

    [[nodiscard]] std::int64_t rows() const { return weights.shape().rows; }
    [[nodiscard]] std::int64_t columns() const { return weights.shape().columns; }
};

struct UpdateContext {
    RandomKey key;  ///< Of this vector, or of this step's end.
    double learning_rate = 0;
    std::int64_t vectors_per_step = 1;
};

/// How gradients reach one group's weights.
class Optimizer {
public:
    virtual ~Optimizer() = default;

    virtual void update(const float* x, const float* d, const UpdateContext& context,
                        UpdateActivity& activity) = 0;
    virtual void end_step(std::int64_t /*step*/, RandomKey /*key*/, UpdateActivity& /*activity*/) {}
    virtual void keep(Archive& /*archive*/) {}
};

/// Chosen by `optimizer.kind`. Its keys are for training.
class OptimizerModel : public KindWith<OptimizerParameters> {
public:
    /// The traits decide the arrays, the memory and the digital work that the machine gives it.
    explicit OptimizerModel(const OptimizerTraits& traits = {}) : traits_(traits) {}

    /// What trains one group's weights in functional mode.
    [[nodiscard]] virtual std::unique_ptr<Optimizer> make(const TrainedGroup& group) const = 0;
    /// Any work of its own on the rows and columns of each rank-one update, ahead of the pulses.
    [[nodiscard]] virtual Circuit design(const CircuitSetup& /*setup*/) const { return {}; }

    /// Values that choosing it brings below `optimizer.`, as "key=value key=value".
    [[nodiscard]] virtual std::string defaults() const { return ""; }
    /// The same below `assume.`: the activity that timing mode takes in place of values.
    [[nodiscard]] virtual std::string assumed_rates() const { return ""; }

    [[nodiscard]] const OptimizerTraits& traits() const { return traits_; }

protected:
    /// `transfer_every` and `transfer_lr`.
    static void add_transfer_keys(KeyList& keys, OptimizerParameters& optimizer);

private:
    OptimizerTraits traits_;
};

const OptimizerModel& model_of(const OptimizerParameters& optimizer);

/// Null for the kind `none`.
std::unique_ptr<Optimizer> make_optimizer(const TrainedGroup& group);

// Released, and in models/compat: make_optimizer for one family.
std::unique_ptr<Optimizer> make_tiki_taka(const TrainedGroup& group);
/// TTv2, chopped TTv2 and AGAD.
std::unique_ptr<Optimizer> make_filtered_transfer(const TrainedGroup& group);
std::unique_ptr<Optimizer> make_mixed_precision(const TrainedGroup& group);

}  // namespace crosstile
