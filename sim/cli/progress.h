#pragma once

#include <chrono>

namespace crosstile {

/// Tells standard error how far a long run is. A short run prints nothing.
class Progress {
public:
    explicit Progress(bool is_quiet) : is_quiet_(is_quiet) {}
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void show(double share, const char* doing = "simulating");

private:
    using Clock = std::chrono::steady_clock;

    bool is_quiet_;
    bool has_open_line_ = false;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_ = start_ + std::chrono::seconds(2);
};

}  // namespace crosstile
