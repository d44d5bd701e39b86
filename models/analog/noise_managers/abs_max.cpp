#include "models/analog/built_in.h"
#include "models/analog/noise_managers/threshold.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

/// Scales a vector so that its largest magnitude is 1.
class AbsMax : public NoiseManagerModel {
public:
    AbsMax() : NoiseManagerModel(2) {}

    void add_keys(KeyList& keys, ReadParameters& read) override { add_threshold_key(keys, read); }
    [[nodiscard]] float scale(const ReadParameters& read, const float* x, std::int64_t count,
                              double& /*state*/) const override {
        return up_to_threshold(read, peak_of(x, count));
    }
};

}  // namespace

void add_abs_max(Kinds<NoiseManagerModel>& kinds) { kinds.add<AbsMax>("abs_max"); }

}  // namespace crosstile
