#pragma once

#include "models/analog/periphery.h"

namespace crosstile {

/// Halves the inputs and reads again, until nothing saturates or too few input levels are left.
class IterativeBoundManager : public BoundManagerModel {
public:
    void add_keys(KeyList& keys, ReadParameters& read) override;
    [[nodiscard]] bool prepare_retry(const ReadParameters& read, const Retry& retry) const override;

protected:
    virtual void shrink(const ReadParameters& /*read*/, const Retry& retry) const {
        retry.reduction *= 2;
    }
};

}  // namespace crosstile
