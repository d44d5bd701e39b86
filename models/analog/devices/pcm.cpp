#include "models/analog/built_in.h"
#include "models/analog/devices/phase_change.h"

namespace crosstile {
namespace {

/// The noise was fitted, in µS, to devices with this largest conductance. It scales with `g_max`.
constexpr float fitted_g_max = 25;
/// Below this share of the largest conductance, read noise is at its cap.
constexpr float noisiest = 0.008F;

CROSSTILE_DISPATCH void program_line(float scale, const float* targets, const float* draws,
                                     std::int64_t count, float* cells) {
#pragma omp simd
    for (std::int64_t cell = 0; cell < count; ++cell) {
        const float target = targets[cell];
        const float reached =
            target + scale * (0.26348F + target * (1.965F - 1.1731F * target)) * draws[2 * cell];
        cells[cell] = reached < 0 ? 0.0F : reached;
    }
}

/// For a cell that was programmed above zero.
float drifted_conductance(PhaseChangeAge age, float target, float programmed, float drift_draw,
                          float read_draw) {
    float drifted = programmed;
    if (age.drift > 0) {
        const float log_target = std::log(std::max(target, 1e-7F));
        const float mean = std::clamp(0.0244F - 0.0155F * log_target, 0.049F, 0.1F);
        const float spread = std::clamp(-0.0059F - 0.0125F * log_target, 0.008F, 0.045F);
        drifted *= std::exp(-age.drift * std::abs(mean + spread * drift_draw));
    }
    const float noise =
        programmed < noisiest
            ? 0.2F
            : std::min(0.0088F / std::max(std::pow(programmed, 0.65F), 0.001F), 0.2F);
    return std::max(drifted * (1 + noise * age.reading * read_draw), 0.0F);
}

/// Phase-change memory for inference: programming noise, drift and read noise.
class PcmDevice : public InferenceDevice {
public:
    void add_keys(KeyList& keys, DeviceParameters& device) override {
        InferenceDevice::add_keys(keys, device);
        add_drift_keys(keys, device);
    }
    [[nodiscard]] DeviceFigures usual(const DeviceParameters& /*device*/) const override {
        return {.g_max = 25e-6, .t_0 = 20, .t_read = 250e-9, .cell = "fitted_pcm"};
    }

    void conduct(const DeviceParameters& device, const DeviceFigures& figures,
                 std::optional<double> seconds, const CellLine& line) const override {
        float* cells = line.conductances;
        program_line(static_cast<float>(programming_scale(device)) / fitted_g_max, line.targets,
                     line.lasting, line.count, cells);
        const PhaseChangeAge age(device, figures, seconds);
        if (age.drift == 0 && age.reading == 0) {
            return;
        }
        // Sorting the cells first keeps the branches predictable.
        const auto count = static_cast<std::size_t>(line.count);
        thread_local std::vector<std::size_t> places;
        places.resize(2 * count);
        std::size_t* sorted[2] = {places.data(), places.data() + count};
        std::size_t counts[2] = {};
        for (std::size_t index = 0; index < count; ++index) {
            sorted[0][counts[0]] = sorted[1][counts[1]] = index;
            const auto is_high = static_cast<std::size_t>(cells[index] >= noisiest);
            counts[0] += static_cast<std::size_t>(cells[index] > 0) - is_high;
            counts[1] += is_high;
        }
        for (std::size_t kind = 0; kind < 2; ++kind) {
            for (std::size_t place = 0; place < counts[kind]; ++place) {
                const std::size_t index = sorted[kind][place];
                cells[index] = drifted_conductance(age, line.targets[index], cells[index],
                                                   line.lasting[2 * index + 1], line.fresh[index]);
            }
        }
    }
};

}  // namespace

void add_pcm(Kinds<DeviceModel>& kinds) { kinds.add<PcmDevice>("pcm"); }

}  // namespace crosstile
