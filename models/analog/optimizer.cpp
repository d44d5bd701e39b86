#include "models/analog/optimizer.h"

namespace crosstile {

void OptimizerModel::add_transfer_keys(KeyList& keys, OptimizerParameters& optimizer) {
    keys.add("transfer_lr", optimizer.transfer_lr)
        .functional_mode_only()
        .doc("The learning rate of a transfer.");
    keys.add("transfer_every", optimizer.transfer_every)
        .range(0, 1e12)
        .doc("Updates, or batches, between transfers; 0 is never.");
}

std::unique_ptr<Optimizer> make_optimizer(const TrainedGroup& group) {
    return model_of(group.parameters.optimizer).make(group);
}

}  // namespace crosstile
