#include "models/analog/built_in.h"
#include "models/analog/optimizers/filtered_transfer.h"

namespace crosstile {
namespace {

/// Chopped TTv2 that estimates the fast array's offset as it goes.
class AgadModel : public FilteredTransferModel {
public:
    // Its matrices are H, M and M_past. The last is read each time, but written only on a flip.
    AgadModel()
        : FilteredTransferModel({.has_fast_array = true,
                                 .digital_matrices = 3,
                                 .ops_per_element = 6,
                                 .words_read = 3,
                                 .words_written = 2}) {}

    void add_keys(KeyList& keys, OptimizerParameters& optimizer) override {
        FilteredTransferModel::add_keys(keys, optimizer);
        keys.add("tail_weightening", optimizer.tail_weightening)
            .functional_mode_only()
            .doc(
                "AGAD's reference is a running mean of the fast array. Each read enters it with "
                "this weight, divided by the reads between two flips of its sign. Unit: factor.");
    }
    void check(const OptimizerParameters& optimizer) const override {
        if (optimizer.in_chop_prob <= 0) {
            throw KeyError("in_chop_prob", "agad needs a value above 0");
        }
        if (optimizer.in_chop_random) {
            throw KeyError("in_chop_random",
                           "agad is modelled only with flips at a fixed period; set it to false");
        }
    }
    [[nodiscard]] std::string defaults() const override {
        return FilteredTransferModel::defaults() +
               " auto_granularity=750 in_chop_prob=0.005 in_chop_random=false";
    }
    [[nodiscard]] std::string assumed_rates() const override {
        return "retry_rate=0 crossbar_load=0.022 backward_crossbar_load=0.013 train_length=3.9 "
               "pulse_density=0.15 transfer_crossbar_load=0.26 transfer_train_length=0.18 "
               "transfer_pulse_density=0.017";
    }

private:
    [[nodiscard]] bool has_reference() const override { return true; }
};

}  // namespace

void add_agad(Kinds<OptimizerModel>& kinds) { kinds.add<AgadModel>("agad"); }

}  // namespace crosstile
