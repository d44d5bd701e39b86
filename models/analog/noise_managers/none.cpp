#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// Inputs reach the DACs as they are.
class NoNoiseManager : public NoiseManagerModel {
public:
    NoNoiseManager() : NoiseManagerModel(0) {}

    [[nodiscard]] float scale(const ReadParameters& /*read*/, const float* /*x*/,
                              std::int64_t /*count*/, double& /*state*/) const override {
        return 1;
    }
    [[nodiscard]] bool sees_zero_vectors() const override { return false; }
};

}  // namespace

void add_none(Kinds<NoiseManagerModel>& kinds) { kinds.add<NoNoiseManager>("none"); }

}  // namespace crosstile
