#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <cstdlib>

#include "sim/io/input_error.h"
#include "tests/fuzz/readers.h"

namespace {

// libFuzzer takes this section for coverage.
[[gnu::used, gnu::section("__libfuzzer_extra_counters"),
  gnu::aligned(64)]] std::array<std::uint8_t, 4096>
    outcomes;

void note_outcome(std::string message) {
    std::erase_if(message, [](unsigned char letter) { return std::islower(letter) == 0; });
    outcomes.at(std::hash<std::string>()(message.substr(0, 40)) % outcomes.size()) = 1;
}

}  // namespace

// SystemC's library refers to it.
extern "C" int sc_main(int /*count*/, char** /*words*/) { return 0; }

/// CROSSTILE_READER names the reader. Any exception but InputError ends the run as a finding.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const char* const name = std::getenv("CROSSTILE_READER");
    static const auto& read = crosstile::test::fuzzed_readers().at(name == nullptr ? "" : name);
    try {
        read(std::string(data, data + size));
        note_outcome("");
    } catch (const crosstile::InputError& error) {
        note_outcome(error.what());
    }
    return 0;
}
