#include "models/analog/bound_managers/iterative.h"
#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// The first retry takes the worst-case scale, and later ones halve the inputs.
class WorstCaseBoundManager : public IterativeBoundManager {
public:
    void add_keys(KeyList& keys, ReadParameters& read) override {
        IterativeBoundManager::add_keys(keys, read);
        keys.use({"nm_assumed_wmax"});
    }

private:
    void shrink(const ReadParameters& read, const Retry& retry) const override {
        if (retry.attempts > 1) {
            IterativeBoundManager::shrink(read, retry);
        } else if (const float worst = worst_case_scale(read, retry.x, retry.count); worst > 0) {
            retry.scale = worst;
        }
    }
};

}  // namespace

void add_iterative_worst_case(Kinds<BoundManagerModel>& kinds) {
    kinds.add<WorstCaseBoundManager>("iterative_worst_case");
}

}  // namespace crosstile
