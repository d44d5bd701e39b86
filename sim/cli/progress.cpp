#include "sim/cli/progress.h"

#include <unistd.h>

#include <cstdio>

namespace crosstile {

Progress::~Progress() {
    if (has_open_line_) {
        std::fputs("\r\033[K", stderr);
    }
}

void Progress::show(double share, const char* doing) {
    const Clock::time_point now = Clock::now();
    if (is_quiet_ || now < next_) {
        return;
    }
    // A terminal's line is rewritten; a log gets a new one, less often.
    has_open_line_ = isatty(STDERR_FILENO) == 1;
    next_ = now + std::chrono::milliseconds(has_open_line_ ? 250 : 10'000);
    std::fprintf(stderr, "%s%s: %.0f%% after %.0f s%s", has_open_line_ ? "\r" : "", doing,
                 100 * share, std::chrono::duration<double>(now - start_).count(),
                 has_open_line_ ? "\033[K" : "\n");
}

}  // namespace crosstile
