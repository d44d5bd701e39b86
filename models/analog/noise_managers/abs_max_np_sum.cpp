#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// Scales so that no output can saturate. Summing the inputs by sign takes a third sweep.
class WorstCaseSum : public NoiseManagerModel {
public:
    WorstCaseSum() : NoiseManagerModel(3) {}

    void add_keys(KeyList& keys, ReadParameters& /*read*/) override {
        keys.use({"nm_assumed_wmax", "max_bm_res"});
    }
    [[nodiscard]] float scale(const ReadParameters& read, const float* x, std::int64_t count,
                              double& /*state*/) const override {
        return worst_case_scale(read, x, count);
    }
};

}  // namespace

void add_abs_max_np_sum(Kinds<NoiseManagerModel>& kinds) {
    kinds.add<WorstCaseSum>("abs_max_np_sum");
}

}  // namespace crosstile
