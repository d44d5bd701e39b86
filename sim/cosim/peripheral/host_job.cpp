#include "sim/cosim/peripheral/host_job.h"

#include <fmt/format.h>
#include "models/analog/inference_device.h"

#include <algorithm>
#include <cmath>

namespace crosstile {
namespace {

constexpr std::int64_t most_buffer_bytes = std::int64_t{1} << 31U;

HostBuffer buffer_at(const RegisterValues& registers, const char* name, std::uint64_t offset) {
    return {name, registers.wide(offset), registers.wide(offset + 8)};
}

}  // namespace

void HostBuffer::require(std::int64_t count, std::int64_t each) const {
    if (each > most_buffer_bytes / count) {
        throw JobError(CROSSTILE_ERROR_BAD_LENGTH,
                       fmt::format("{}: {} times {} bytes is past the limit of 2 GiB for one job",
                                   name, count, each));
    }
    if (static_cast<std::uint64_t>(count * each) > bytes) {
        throw JobError(
            CROSSTILE_ERROR_BAD_LENGTH,
            fmt::format("{}_BYTES: expected at least {}, got {}", name, count * each, bytes));
    }
}

HostJob::HostJob(const RegisterValues& values, HostDma& host_dma)
    : registers(values),
      dma(host_dma),
      weights(buffer_at(values, "WEIGHTS", CROSSTILE_REG_WEIGHTS_ADDRESS)),
      input(buffer_at(values, "INPUT", CROSSTILE_REG_INPUT_ADDRESS)),
      output(buffer_at(values, "OUTPUT", CROSSTILE_REG_OUTPUT_ADDRESS)),
      target(buffer_at(values, "TARGET", CROSSTILE_REG_TARGET_ADDRESS)) {}

std::int64_t HostJob::samples() const {
    if (registers[CROSSTILE_REG_SAMPLES] == 0) {
        throw JobError(CROSSTILE_ERROR_BAD_LENGTH, "SAMPLES: expected at least 1, got 0");
    }
    return registers[CROSSTILE_REG_SAMPLES];
}

double HostJob::learning_rate(const Config& config) const {
    const float rate = registers.real(CROSSTILE_REG_LEARNING_RATE);
    if (!std::isfinite(rate) || rate < 0) {
        throw JobError(
            CROSSTILE_ERROR_BAD_PARAMETER,
            fmt::format("LEARNING_RATE: expected a finite number from 0 up, got {}", rate));
    }
    if (rate == 0 && config.training.schedule != Schedule::constant) {
        throw JobError(
            CROSSTILE_ERROR_BAD_PARAMETER,
            "training.schedule: a peripheral knows no epochs; write each job's LEARNING_RATE");
    }
    return rate == 0 ? config.analog.optimizer.learning_rate : rate;
}

double HostJob::age(const Config& config) const {
    if (!model_of(config.analog.device).drifts()) {
        throw JobError(CROSSTILE_ERROR_BAD_COMMAND,
                       "AGE: this device.kind does not drift, as pcm does");
    }
    const double seconds = registers[CROSSTILE_REG_AGE_SECONDS];
    if (const InferenceDevice* model = inference_model_of(config.analog.device)) {
        const DeviceFigures figures = model->figures(config.analog.device);
        if (seconds < figures.first_time || seconds > figures.last_time) {
            throw JobError(
                CROSSTILE_ERROR_BAD_PARAMETER,
                fmt::format("AGE_SECONDS: this device was measured from {:g} s to {:g} s",
                            figures.first_time, figures.last_time));
        }
    }
    return seconds;
}

void HostJob::refuse_command() const {
    throw JobError(CROSSTILE_ERROR_BAD_COMMAND,
                   fmt::format("COMMAND: this device has no command {}", command()));
}

template <typename Value>
std::vector<Value> HostJob::read(const HostBuffer& buffer, std::int64_t count, std::int64_t words) {
    buffer.require(count, words * static_cast<std::int64_t>(sizeof(Value)));
    std::vector<Value> values(static_cast<std::size_t>(count * words));
    dma.read(buffer.address, values.data(), values.size() * sizeof(Value));
    return values;
}

std::vector<float> HostJob::read_inputs(std::int64_t words) {
    const std::uint32_t format = registers[CROSSTILE_REG_INPUT_FORMAT];
    if (format == CROSSTILE_FORMAT_FLOAT32) {
        return read_floats(input, samples(), words);
    }
    if (format != CROSSTILE_FORMAT_PIXEL8) {
        throw JobError(CROSSTILE_ERROR_BAD_PARAMETER,
                       fmt::format("INPUT_FORMAT: expected 0 or 1, got {}", format));
    }
    const auto pixels = read<std::uint8_t>(input, samples(), words);
    std::vector<float> values(pixels.size());
    std::transform(pixels.begin(), pixels.end(), values.begin(),
                   [](std::uint8_t pixel) { return static_cast<float>(pixel) / 255; });
    return values;
}

std::vector<float> HostJob::read_floats(const HostBuffer& buffer, std::int64_t count,
                                        std::int64_t words) {
    std::vector<float> values = read<float>(buffer, count, words);
    const auto bad = std::find_if(values.begin(), values.end(),
                                  [](float value) { return !std::isfinite(value); });
    if (bad != values.end()) {
        throw JobError(CROSSTILE_ERROR_BAD_DATA,
                       fmt::format("{}: value {} is {}", buffer.name, bad - values.begin(), *bad));
    }
    return values;
}

std::vector<float> HostJob::read_labels(std::int64_t words) {
    const auto labels = read<std::int32_t>(target, samples(), words);
    return {labels.begin(), labels.end()};
}

void HostJob::write_outputs(const std::vector<float>& values) {
    dma.write(output.address, values.data(), values.size() * sizeof(float));
}

}  // namespace crosstile
