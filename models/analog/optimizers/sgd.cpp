#include "models/analog/built_in.h"
#include "models/analog/pulse_train.h"

namespace crosstile {
namespace {

class AnalogSgd : public Optimizer {
public:
    explicit AnalogSgd(const TrainedGroup& group) : group_(group) {}

    void update(const float* x, const float* d, const UpdateContext& context,
                UpdateActivity& activity) override {
        activity.updates.push_back(pulsed_update(
            group_.weights, group_.parameters.update, {x, group_.first_input, group_.rows()},
            {d, 0, group_.columns()}, context.learning_rate, context.key));
    }

private:
    TrainedGroup group_;
};

/// Pulses each gradient straight into the weights.
class SgdModel : public OptimizerModel {
public:
    [[nodiscard]] std::unique_ptr<Optimizer> make(const TrainedGroup& group) const override {
        return std::make_unique<AnalogSgd>(group);
    }
    [[nodiscard]] std::string assumed_rates() const override {
        return "retry_rate=0 crossbar_load=0.023";
    }
};

}  // namespace

void add_sgd(Kinds<OptimizerModel>& kinds) { kinds.add<SgdModel>("sgd"); }

}  // namespace crosstile
