#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// Each pulse moves the weight by the same step, up to its bounds.
class ConstantStep : public DeviceModel {
public:
    [[nodiscard]] bool is_linear() const override { return true; }
};

}  // namespace

void add_constant_step(Kinds<DeviceModel>& kinds) { kinds.add<ConstantStep>("constant_step"); }

}  // namespace crosstile
