#include "models/analog/bound_managers/iterative.h"

#include "models/analog/built_in.h"
#include "models/analog/converters.h"

namespace crosstile {

void IterativeBoundManager::add_keys(KeyList& keys, ReadParameters& read) {
    keys.add("max_bm_factor", read.max_bm_factor)
        .range(0, 1e9)
        .doc("Retries stop once the inputs have been divided by more than this. Unit: factor.");
    keys.add("bm_test_negative_bound", read.bm_test_negative_bound)
        .doc("Whether an output at the lower bound causes a retry too.");
    keys.use({"max_bm_res"});
}

bool IterativeBoundManager::prepare_retry(const ReadParameters& read, const Retry& retry) const {
    if (retry.reduction > static_cast<float>(read.max_bm_factor) ||
        retry.reduction * step_of(read.inp_res, read.inp_bound) >
            static_cast<float>(read.max_bm_res)) {
        return false;
    }
    shrink(read, retry);
    return true;
}

void add_iterative(Kinds<BoundManagerModel>& kinds) {
    kinds.add<IterativeBoundManager>("iterative");
}

}  // namespace crosstile
