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
    /// Below this, read noise is at its cap.
    static constexpr float noisiest = 0.008F;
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

    [[nodiscard]] float programmed(float target, float draw) const {
        return target + programming_ * (0.26348F + target * (1.965F - 1.1731F * target)) * draw;
    }

    /// For a cell that was programmed above zero.
    [[nodiscard]] float conductance(float target, float programmed, float drift_draw,
                                    float read_draw) const {
        if (reading_ == 0 && drift_ == 0) {
            return programmed;
        }
        float drifted = programmed;
        if (drift_ > 0) {
            const float log_target = std::log(std::max(target, 1e-7F));
            const float mean = std::clamp(0.0244F - 0.0155F * log_target, 0.049F, 0.1F);
            const float spread = std::clamp(-0.0059F - 0.0125F * log_target, 0.008F, 0.045F);
            drifted *= std::exp(-drift_ * std::abs(mean + spread * drift_draw));
        }
        const float noise =
            programmed < noisiest
                ? 0.2F
                : std::min(0.0088F / std::max(std::pow(programmed, 0.65F), 0.001F), 0.2F);
        return std::max(drifted * (1 + noise * reading_ * read_draw), 0.0F);
    }

private:
    float programming_;
    float drift_ = 0;
    float reading_ = 0;
};

/// What each weight's two cells aim for, and what programming leaves in them.
CROSSTILE_DISPATCH void program_line(const PcmCell cell, const float* targets, float peak,
                                     const float* draws, std::int64_t columns, float* aims,
                                     float* cells) {
    const auto positive = [](float value) { return value < 0 ? 0.0F : value; };
#pragma omp simd
    for (std::int64_t column = 0; column < columns; ++column) {
        const float target = targets[column] / peak;
        const float plus = positive(target);
        const float minus = positive(-target);
        aims[2 * column] = plus;
        aims[2 * column + 1] = minus;
        cells[2 * column] = positive(cell.programmed(plus, draws[4 * column]));
        cells[2 * column + 1] = positive(cell.programmed(minus, draws[4 * column + 2]));
    }
}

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
    std::vector<float> cells(static_cast<std::size_t>(2 * columns));
    std::vector<float> aims(cells.size());
    std::vector<std::size_t> sorted[2] = {std::vector<std::size_t>(cells.size()),
                                          std::vector<std::size_t>(cells.size())};
    for (std::int64_t input = 0; peak > 0 && input < targets.shape().used_rows(); ++input) {
        fill_normal(key.with(input), lasting, 4 * columns);
        fill_normal(key.with(input, std::bit_cast<std::uint64_t>(seconds.value_or(0))), fresh,
                    2 * columns);
        // Each weight is a pair of cells. Sorting them first keeps the branches predictable.
        std::size_t counts[2] = {};
        program_line(cell, targets[input], peak, lasting, columns, aims.data(), cells.data());
        for (std::size_t index = 0; index < cells.size(); ++index) {
            sorted[0][counts[0]] = sorted[1][counts[1]] = index;
            const auto is_high = static_cast<std::size_t>(cells[index] >= PcmCell::noisiest);
            counts[0] += static_cast<std::size_t>(cells[index] > 0) - is_high;
            counts[1] += is_high;
        }
        for (std::size_t kind = 0; kind < 2; ++kind) {
            for (std::size_t place = 0; place < counts[kind]; ++place) {
                const std::size_t index = sorted[kind][place];
                cells[index] = cell.conductance(aims[index], cells[index], lasting[2 * index + 1],
                                                fresh[index]);
            }
        }
        for (std::size_t column = 0; column < cells.size() / 2; ++column) {
            weights[input][column] = peak * (cells[2 * column] - cells[2 * column + 1]);
        }
    }
    return weights;
}

}  // namespace crosstile
