#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// For a chip that only infers, also if its network is trained for it elsewhere.
class NoOptimizer : public OptimizerModel {
public:
    [[nodiscard]] std::unique_ptr<Optimizer> make(const TrainedGroup& /*group*/) const override {
        return nullptr;
    }
};

}  // namespace

void add_none(Kinds<OptimizerModel>& kinds) { kinds.add<NoOptimizer>("none"); }

void add_hardware_aware(Kinds<OptimizerModel>& kinds) { kinds.add<NoOptimizer>("hardware_aware"); }

}  // namespace crosstile
