#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// Saturated outputs stay clipped.
class NoBoundManager : public BoundManagerModel {
public:
    [[nodiscard]] bool prepare_retry(const ReadParameters& /*read*/,
                                     const Retry& /*retry*/) const override {
        return false;
    }
    [[nodiscard]] bool checks() const override { return false; }
};

}  // namespace

void add_none(Kinds<BoundManagerModel>& kinds) { kinds.add<NoBoundManager>("none"); }

}  // namespace crosstile
