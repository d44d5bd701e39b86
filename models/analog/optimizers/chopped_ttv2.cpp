#include "models/analog/built_in.h"
#include "models/analog/optimizers/filtered_transfer.h"

namespace crosstile {
namespace {

/// TTv2 whose inputs' signs flip now and then, which cancels the fast array's offset.
class ChoppedTtv2Model : public FilteredTransferModel {
public:
    [[nodiscard]] std::string defaults() const override {
        return FilteredTransferModel::defaults() + " auto_granularity=500 in_chop_prob=0.01";
    }
    [[nodiscard]] std::string assumed_rates() const override {
        return "retry_rate=0.0019 crossbar_load=0.026 backward_crossbar_load=0.009 train_length=11 "
               "pulse_density=0.23 transfer_crossbar_load=0.19 transfer_train_length=1 "
               "transfer_pulse_density=0.81";
    }
};

}  // namespace

void add_chopped_ttv2(Kinds<OptimizerModel>& kinds) { kinds.add<ChoppedTtv2Model>("chopped_ttv2"); }

}  // namespace crosstile
