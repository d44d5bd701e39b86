#include "models/analog/built_in.h"
#include "models/analog/noise_managers/threshold.h"

namespace crosstile {
namespace {

/// Divides every vector by `nm_thres`, so it needs no sweep to find a scale.
class ConstantScale : public NoiseManagerModel {
public:
    ConstantScale() : NoiseManagerModel(1) {}

    void add_keys(KeyList& keys, ReadParameters& read) override { add_threshold_key(keys, read); }
    [[nodiscard]] float scale(const ReadParameters& read, const float* /*x*/,
                              std::int64_t /*count*/, double& /*state*/) const override {
        return read.nm_thres > 0 ? static_cast<float>(read.nm_thres) : 1.0F;
    }
    [[nodiscard]] bool sees_zero_vectors() const override { return false; }
};

}  // namespace

void add_constant(Kinds<NoiseManagerModel>& kinds) { kinds.add<ConstantScale>("constant"); }

}  // namespace crosstile
