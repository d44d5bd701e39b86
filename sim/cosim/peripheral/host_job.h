#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "models/host/host_dma.h"
#include "sim/config/config.h"
#include "sim/cosim/peripheral/register_values.h"

namespace crosstile {

/// A job that was turned away, with a value for the ERROR register. It changed no weight.
class JobError : public std::runtime_error {
public:
    JobError(std::uint32_t error, const std::string& message)
        : std::runtime_error(message), code(error) {}

    std::uint32_t code;
};

/// A buffer in the host's memory, as its two registers give it.
struct HostBuffer {
    const char* name;
    std::uint64_t address;
    std::uint64_t bytes;

    /// Throws unless it holds `count` times `each` bytes, and one job may move that many.
    void require(std::int64_t count, std::int64_t each) const;
};

/// A command with the registers as they were when it came. What it hands out has been checked.
class HostJob {
public:
    HostJob(const RegisterValues& values, HostDma& host_dma);

    [[nodiscard]] std::uint32_t command() const { return registers[CROSSTILE_REG_COMMAND]; }
    [[nodiscard]] std::int64_t samples() const;
    [[nodiscard]] double learning_rate(const Config& config) const;
    /// Throws unless the config's devices drift.
    [[nodiscard]] double age(const Config& config) const;
    [[noreturn]] void refuse_command() const;

    /// SAMPLES times `words` values of INPUT_FORMAT.
    std::vector<float> read_inputs(std::int64_t words);
    /// Finite ones.
    std::vector<float> read_floats(const HostBuffer& buffer, std::int64_t count,
                                   std::int64_t words);
    std::vector<float> read_labels(std::int64_t words);
    void write_outputs(const std::vector<float>& values);

    const RegisterValues registers;
    HostDma& dma;
    const HostBuffer weights;
    const HostBuffer input;
    const HostBuffer output;
    const HostBuffer target;

private:
    template <typename Value>
    std::vector<Value> read(const HostBuffer& buffer, std::int64_t count, std::int64_t words);
};

}  // namespace crosstile
