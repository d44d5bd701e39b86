#pragma once

#include <cstdint>
#include <optional>

namespace crosstile {

enum class Task { inference, training };
enum class Mode { timing, functional };

struct RunOptions {
    Task task = Task::inference;
    Mode mode = Mode::timing;
    std::int64_t batch = 1;
    std::int64_t steps = 1;
    /// With a data set, steps go through it epoch by epoch, and an epoch's last batch may be short.
    std::optional<std::int64_t> samples_per_epoch;
    std::uint64_t seed = 0;
    int threads = 1;
    bool is_language_model = false;  ///< Then the batch counts sequences.
};

}  // namespace crosstile
