#include <cmath>

#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// The input sets how long a fixed voltage is applied. One of its bits is the sign.
class PulseWidthDac : public DacModel {
public:
    void add_keys(KeyList& keys, AnalogParameters& analog) override {
        DacModel::add_keys(keys, analog);
        keys.use({"step_time"});
    }
    [[nodiscard]] std::optional<double> width_steps(const ReadParameters& read) const override {
        return std::exp2(read.inp_bits - 1) - 1;
    }
};

}  // namespace

void add_pulse_width(Kinds<DacModel>& kinds) { kinds.add<PulseWidthDac>("pulse_width"); }

}  // namespace crosstile
