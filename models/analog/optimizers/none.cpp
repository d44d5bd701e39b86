#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// For a chip that only infers.
class NoOptimizer : public OptimizerModel {
public:
    [[nodiscard]] std::unique_ptr<Optimizer> make(const TrainedGroup& /*group*/) const override {
        return nullptr;
    }
};

}  // namespace

void add_none(Kinds<OptimizerModel>& kinds) { kinds.add<NoOptimizer>("none"); }

}  // namespace crosstile
