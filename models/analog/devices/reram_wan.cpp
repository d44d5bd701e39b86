#include <array>

#include "models/analog/built_in.h"
#include "models/analog/devices/measured.h"

namespace crosstile {
namespace {

/// aihwkit's fit to the ReRAM of Wan and others (Nature 2022), which spreads but does not drift.
class WanReram : public MeasuredDevice {
public:
    [[nodiscard]] DeviceFigures usual(const DeviceParameters& /*device*/) const override {
        return {.g_max = 25e-6, .last_time = times_.back()};
    }

    void conduct(const DeviceParameters& device, const DeviceFigures& figures,
                 std::optional<double> seconds, const CellLine& line) const override {
        draw_line(device, figures, place_in_time(times_, seconds.value_or(0)), line,
                  [&](double target, const GridPlace& time) {
                      const double share = target / figures.g_max;
                      return ConductanceSpread{
                          target, std::lerp(spread(time.lower, share), spread(time.upper, share),
                                            time.share)};
                  });
    }

private:
    static double spread(std::size_t time, double share) {
        // In µS, from the highest power of the share down.
        static constexpr std::array<std::array<double, 5>, 3> fits{
            {{-16.815, 45.393, -43.853, 16.030, 0.348},
             {-16.458, 47.095, -50.773, 22.086, 0.701},
             {-11.934, 37.062, -43.507, 20.274, 0.782}}};
        double sum = 0;
        for (const double term : fits.at(time)) {
            sum = sum * share + term;
        }
        return sum * 1e-6;
    }

    std::vector<double> times_{1, 86400, 172800};
};

}  // namespace

void add_reram_wan(Kinds<DeviceModel>& kinds) { kinds.add<WanReram>("reram_wan"); }

}  // namespace crosstile
