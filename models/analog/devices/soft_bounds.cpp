#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// The step falls in a straight line, and reaches zero at the bound.
class SoftBounds : public DeviceModel {
public:
    void draw(const DeviceParameters& /*device*/, const float* /*normals*/,
              Cell& cell) const override {
        cell.slope[0] = 1 / cell.bound[0];
        cell.slope[1] = 1 / cell.bound[1];
    }
    [[nodiscard]] bool is_linear() const override { return true; }
};

}  // namespace

void add_soft_bounds(Kinds<DeviceModel>& kinds) { kinds.add<SoftBounds>("soft_bounds"); }

}  // namespace crosstile
