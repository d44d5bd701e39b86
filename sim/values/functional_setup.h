#pragma once

#include <filesystem>

#include "sim/io/datasets/samples.h"
#include "sim/io/output_folder.h"

namespace crosstile {

/// The data of a functional run, and the files that it keeps. An empty path means none.
struct FunctionalSetup {
    std::optional<Split> training;
    std::optional<Split> test;  ///< What inference runs on.
    bool shuffles = true;
    bool keeps_outputs = false;
    bool measures_errors = false;
    OutputFolder* save_weights = nullptr;  ///< The caller commits it.
    std::filesystem::path save_profile;
    std::filesystem::path checkpoint;
    std::optional<std::int64_t> checkpoint_every;
    std::filesystem::path resume;
    std::optional<std::int64_t> programmings;
    OutputFolder* save_conductances = nullptr;  ///< The caller commits it.
};

}  // namespace crosstile
