#include "models/analog/optimizer.h"

#include <array>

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

std::unique_ptr<Optimizer> make_sgd(const TrainedGroup& group) {
    return std::make_unique<AnalogSgd>(group);
}

}  // namespace

std::unique_ptr<Optimizer> make_optimizer(const TrainedGroup& group) {
    constexpr std::array<std::unique_ptr<Optimizer> (*)(const TrainedGroup&), 7> makers{
        nullptr,
        make_sgd,
        make_tiki_taka,
        make_filtered_transfer,
        make_filtered_transfer,
        make_filtered_transfer,
        make_mixed_precision};
    const auto make = makers.at(static_cast<std::size_t>(group.parameters.optimizer.kind));
    return make == nullptr ? nullptr : make(group);
}

}  // namespace crosstile
