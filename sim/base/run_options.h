#pragma once

#include <cstdint>

namespace crosstile {

enum class Task { inference, training };
enum class Mode { timing, functional };

struct RunOptions {
    Task task = Task::inference;
    Mode mode = Mode::timing;
    std::int64_t batch = 1;
    std::int64_t steps = 1;
    std::uint64_t seed = 0;
    int threads = 1;
};

}  // namespace crosstile
