#include "models/analog/pcm.h"

#include <algorithm>
#include <bit>

#include "models/analog/noise.h"
#include "models/analog/product.h"

namespace crosstile {
namespace {

constexpr double first_read_seconds = 20;
constexpr double read_seconds = 250e-9;
/// The noise was fitted, in µS, to devices with this largest conductance.
constexpr float fitted_g_max = 25;

/// One cell's conductance over time, as a share of the largest.
class PcmCell {
public:
    PcmCell(const DeviceParameters& device, std::optional<double> seconds)
        : programming_(static_cast<float>(device.prog_noise_scale) / fitted_g_max) {
        if (seconds) {
            const double age = *seconds + first_read_seconds;
            drift_ = static_cast<float>(device.drift_scale * std::log(age / first_read_seconds));
            reading_ =
                static_cast<float>(device.read_noise_scale *
                                   std::sqrt(std::log((age + read_seconds) / (2 * read_seconds))));
        }
    }

    [[nodiscard]] float conductance(float target, float programming_draw, float drift_draw,
                                    float read_draw) const {
        const float programmed = target + programming_ *
                                              (0.26348F + target * (1.965F - 1.1731F * target)) *
                                              programming_draw;
        if (programmed <= 0) {
            return 0;
        }
        float drifted = programmed;
        if (drift_ > 0) {
            const float log_target = std::log(std::max(target, 1e-7F));
            const float mean = std::clamp(0.0244F - 0.0155F * log_target, 0.049F, 0.1F);
            const float spread = std::clamp(-0.0059F - 0.0125F * log_target, 0.008F, 0.045F);
            drifted *= std::exp(-drift_ * std::abs(mean + spread * drift_draw));
        }
        const float noise =
            reading_ > 0 ? std::min(0.0088F / std::max(std::pow(programmed, 0.65F), 0.001F), 0.2F)
                         : 0.0F;
        return std::max(drifted * (1 + noise * reading_ * read_draw), 0.0F);
    }

private:
    float programming_;
    float drift_ = 0;
    float reading_ = 0;
};

}  // namespace

WeightMatrix pcm_weights(const WeightMatrix& targets, const DeviceParameters& device,
                         std::optional<double> seconds, RandomKey key) {
    WeightMatrix weights = targets;
    const float peak = peak_of(targets[0], static_cast<std::int64_t>(targets.values().size()));
    const PcmCell cell(device, seconds);
    const std::int64_t columns = targets.shape().columns;
    std::vector<float> draws(static_cast<std::size_t>(6 * columns));
    float* lasting = draws.data();
    float* fresh = lasting + 4 * columns;
    for (std::int64_t input = 0; peak > 0 && input < targets.shape().used_rows(); ++input) {
        fill_normal(key.with(input), lasting, 4 * columns);
        fill_normal(key.with(input, std::bit_cast<std::uint64_t>(seconds.value_or(0))), fresh,
                    2 * columns);
        for (std::int64_t column = 0; column < columns; ++column) {
            const float target = targets[input][column] / peak;
            const float* own = lasting + 4 * column;
            weights[input][column] =
                peak *
                (cell.conductance(std::max(target, 0.0F), own[0], own[1], fresh[2 * column]) -
                 cell.conductance(std::max(-target, 0.0F), own[2], own[3], fresh[2 * column + 1]));
        }
    }
    return weights;
}

}  // namespace crosstile
