#pragma once

#include "models/analog/optimizers/tiki_taka.h"

namespace crosstile {

/// What TTv2, chopped TTv2 and AGAD share: a digital filter between the fast array and the weights.
class FilteredTransferModel : public TikiTakaModel {
public:
    explicit FilteredTransferModel(const OptimizerTraits& traits = {.has_fast_array = true,
                                                                    .digital_matrices = 1,
                                                                    .ops_per_element = 2,
                                                                    .words_read = 1,
                                                                    .words_written = 1})
        : TikiTakaModel(traits) {}

    void add_keys(KeyList& keys, OptimizerParameters& optimizer) override;
    [[nodiscard]] std::string defaults() const override;
    [[nodiscard]] std::unique_ptr<Optimizer> make(const TrainedGroup& group) const override;

protected:
    [[nodiscard]] virtual bool has_reference() const { return false; }
};

}  // namespace crosstile
