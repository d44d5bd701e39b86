#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// Stores weights exactly, and takes its updates without pulses.
class IdealDevice : public DeviceModel {
public:
    void add_keys(KeyList& /*keys*/, DeviceParameters& /*device*/) override {}
    [[nodiscard]] bool has_steps() const override { return false; }
    [[nodiscard]] bool is_linear() const override { return true; }
};

}  // namespace

void add_ideal(Kinds<DeviceModel>& kinds) { kinds.add<IdealDevice>("ideal"); }

}  // namespace crosstile
