#include "models/analog/built_in.h"
#include "models/analog/optimizers/filtered_transfer.h"

namespace crosstile {
namespace {

/// Tiki-Taka with a digital filter.
class Ttv2Model : public FilteredTransferModel {
public:
    [[nodiscard]] std::string defaults() const override {
        return FilteredTransferModel::defaults() + " auto_granularity=500";
    }
    [[nodiscard]] std::string assumed_rates() const override {
        return "retry_rate=0.12 crossbar_load=0.025 backward_crossbar_load=0.0088 train_length=10 "
               "pulse_density=0.21 transfer_crossbar_load=0.19 transfer_train_length=1 "
               "transfer_pulse_density=0.82";
    }
};

}  // namespace

void add_ttv2(Kinds<OptimizerModel>& kinds) { kinds.add<Ttv2Model>("ttv2"); }

}  // namespace crosstile
