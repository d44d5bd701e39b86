#pragma once

#include "models/analog/conductance_table.h"
#include "models/analog/inference_device.h"

namespace crosstile {

/// A device whose conductance is normal at each time, with programming's noise in its spread.
class MeasuredDevice : public InferenceDevice {
protected:
    /// `spread_at(target, place)` is in siemens, for a place among `times`. A cell keeps its
    /// distance from the mean, in standard deviations.
    template <typename SpreadAt>
    static void draw_line(const DeviceParameters& device, const DeviceFigures& figures,
                          const GridPlace& time, const CellLine& line, SpreadAt spread_at) {
        for (std::int64_t cell = 0; cell < line.count; ++cell) {
            const double target = line.targets[cell] * figures.g_max;
            ConductanceSpread now = spread_at(target, time);
            if (is_programmed(device)) {
                now.deviation *= device.prog_noise_scale;
            } else {  // only what has changed since the first time
                const ConductanceSpread first = spread_at(target, GridPlace());
                const double added = std::pow(now.deviation, 2) - std::pow(first.deviation, 2);
                now = {target + now.mean - first.mean, std::sqrt(std::max(added, 0.0))};
            }
            line.conductances[cell] = static_cast<float>(
                std::max(now.mean + now.deviation * line.lasting[2 * cell], 0.0) / figures.g_max);
        }
    }
};

}  // namespace crosstile
