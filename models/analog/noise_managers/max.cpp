#include <algorithm>

#include "models/analog/built_in.h"
#include "models/analog/noise_managers/threshold.h"

namespace crosstile {
namespace {

/// Scales a vector so that its largest value is 1.
class SignedMax : public NoiseManagerModel {
public:
    SignedMax() : NoiseManagerModel(2) {}

    void add_keys(KeyList& keys, ReadParameters& read) override { add_threshold_key(keys, read); }
    [[nodiscard]] float scale(const ReadParameters& read, const float* x, std::int64_t count,
                              double& /*state*/) const override {
        return up_to_threshold(read, *std::max_element(x, x + count));
    }
};

}  // namespace

void add_max(Kinds<NoiseManagerModel>& kinds) { kinds.add<SignedMax>("max"); }

}  // namespace crosstile
