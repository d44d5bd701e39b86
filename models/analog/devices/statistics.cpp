#include "models/analog/built_in.h"
#include "models/analog/devices/measured.h"

namespace crosstile {
namespace {

/// A user's own table.
class StatisticsDevice : public MeasuredDevice {
public:
    [[nodiscard]] DeviceFigures usual(const DeviceParameters& device) const override {
        const ConductanceTable& table = table_of(device);
        return {.g_max = table.targets.back(),
                .g_min = table.targets.front(),
                .first_time = table.times.front(),
                .last_time = table.times.back()};
    }

    void conduct(const DeviceParameters& device, const DeviceFigures& figures,
                 std::optional<double> seconds, const CellLine& line) const override {
        const ConductanceTable& table = table_of(device);
        draw_line(device, figures, place_in_time(table.times, seconds.value_or(0)), line,
                  [&](double target, const GridPlace& time) { return table.at(target, time); });
    }

private:
    static const ConductanceTable& table_of(const DeviceParameters& device) {
        if (device.table == nullptr) {
            throw std::invalid_argument("a device of the kind statistics needs a table");
        }
        return *device.table;
    }
};

}  // namespace

void add_statistics(Kinds<DeviceModel>& kinds) { kinds.add<StatisticsDevice>("statistics"); }

}  // namespace crosstile
