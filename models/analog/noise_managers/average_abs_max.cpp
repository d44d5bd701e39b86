#include "models/analog/built_in.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

/// Scales by a running mean of the vectors' largest magnitudes.
class AverageAbsMax : public NoiseManagerModel {
public:
    AverageAbsMax() : NoiseManagerModel(2) {}

    void add_keys(KeyList& keys, ReadParameters& read) override {
        keys.add("nm_decay", read.nm_decay)
            .range(0, 1)
            .doc("Weight of a new vector in the running mean of `average_abs_max`. Unit: share.");
    }
    [[nodiscard]] float scale(const ReadParameters& read, const float* x, std::int64_t count,
                              double& mean) const override {
        mean += (mean > 0 ? read.nm_decay : 1.0) * (peak_of(x, count) - mean);
        return static_cast<float>(mean);
    }
    [[nodiscard]] bool keeps_state() const override { return true; }
};

}  // namespace

void add_average_abs_max(Kinds<NoiseManagerModel>& kinds) {
    kinds.add<AverageAbsMax>("average_abs_max");
}

}  // namespace crosstile
