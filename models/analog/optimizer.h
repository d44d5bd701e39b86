#pragma once

#include <memory>

#include "models/analog/device_array.h"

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

/// Null for the kind `none`.
std::unique_ptr<Optimizer> make_optimizer(const TrainedGroup& group);

std::unique_ptr<Optimizer> make_tiki_taka(const TrainedGroup& group);
/// TTv2, chopped TTv2 and AGAD.
std::unique_ptr<Optimizer> make_filtered_transfer(const TrainedGroup& group);
std::unique_ptr<Optimizer> make_mixed_precision(const TrainedGroup& group);

}  // namespace crosstile
