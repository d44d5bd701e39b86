#include "models/analog/optimizers/tiki_taka.h"

#include "models/analog/built_in.h"

namespace crosstile {

void TikiTakaModel::add_keys(KeyList& keys, OptimizerParameters& optimizer) {
    add_transfer_keys(keys, optimizer);
    keys.add("units_in_mbatch", optimizer.units_in_mbatch)
        .doc("Whether `transfer_every` counts batches, and not updates.");
    keys.add("n_reads_per_transfer", optimizer.n_reads_per_transfer)
        .range(1, 65536)
        .doc("Number of input lines of the fast array that one transfer reads. Unit: lines.");
    keys.add("gamma", optimizer.gamma)
        .range(-1e9, 1e9)
        .doc("Reads see the weights plus this times the fast array. Unit: factor.");
    keys.add("fast_lr", optimizer.fast_lr)
        .functional_mode_only()
        .doc("Learning rate of the fast array; 0 means `optimizer.learning_rate`. Unit: factor.");
    keys.add("scale_fast_lr", optimizer.scale_fast_lr)
        .functional_mode_only()
        .doc("Whether `fast_lr` is multiplied by the learning rate.");
    keys.add("scale_transfer_lr", optimizer.scale_transfer_lr)
        .functional_mode_only()
        .doc("Whether `transfer_lr` is multiplied by the learning rate.");
}

void add_tiki_taka(Kinds<OptimizerModel>& kinds) { kinds.add<TikiTakaModel>("tiki_taka"); }

}  // namespace crosstile
