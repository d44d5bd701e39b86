#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/scratch_folder.h"

namespace crosstile::test {

using Words = std::vector<std::string>;

struct Outcome {
    int status = 0;
    std::string out;
    std::string error;
};

/// Runs the built program. In `options`, a word such as "adc.bits=6" stands for `--set` with it.
Outcome run_simulate(const std::string& config, const std::string& workload,
                     const Words& options = {});

/// The JSON report. A bare name, such as "ideal" or "mlp", is a shipped file. Throws on failure.
nlohmann::json simulate(const std::string& config, const std::string& workload,
                        const Words& options = {});

/// The same for a workload given as text.
nlohmann::json simulate_text(const std::string& config, const std::string& yaml,
                             const Words& options = {});

/// Checks for status 2, no report, and one line of error that holds all of `parts`.
void check_refusal(const Outcome& outcome, const Words& parts);

nlohmann::json layer_named(const nlohmann::json& report, const std::string& name);

/// A field under a dotted name, such as "forward.matvecs".
double field(const nlohmann::json& record, const std::string& name);
inline double total(const nlohmann::json& report, const std::string& name) {
    return field(report["total"], name);
}

Words operator+(Words a, const Words& b);
Words words_of(const std::string& text);
std::string contents_of(const std::filesystem::path& file);

/// Settings under which only the ADCs take time and energy: 1 ms and 1 pJ a conversion.
Words only_adcs();

}  // namespace crosstile::test
