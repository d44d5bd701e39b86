#include "models/analog/optimizer.h"

namespace crosstile {

void OptimizerModel::add_transfer_keys(KeyList& keys, OptimizerParameters& optimizer) {
    keys.add("transfer_lr", optimizer.transfer_lr)
        .functional_mode_only()
        .doc("Learning rate of a transfer into the weights. Unit: factor.");
    keys.add("transfer_every", optimizer.transfer_every)
        .range(0, 1e12)
        .doc("Interval between transfers into the weights; 0 is never. Unit: updates or batches.");
}

std::unique_ptr<Optimizer> make_optimizer(const TrainedGroup& group) {
    return model_of(group.parameters.optimizer).make(group);
}

}  // namespace crosstile
