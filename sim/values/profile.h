#pragma once

#include "sim/report/run_report.h"
#include "sim/values/network_state.h"

namespace crosstile {

/// By mixture, then by expert: the share of the tokens that take it.
using ExpertShares = std::vector<std::vector<double>>;

/// Writes each block's measured rates.
void save_profile(const std::filesystem::path& file, const Target& target,
                  const NetworkState& state, const RunOptions& options,
                  const ExpertShares& expert_shares = {});

struct Profile {
    std::vector<std::vector<AssumedRates>> rates;  ///< By matrix, then by block.
    std::string file;
    std::string description;
    std::vector<std::string> mismatches;  ///< Keys that would have changed the activity.
    ExpertShares expert_shares;
};

/// Throws InputError if the profile is for other matrices, tiles, another optimizer or task.
Profile load_profile(const std::filesystem::path& file, const Target& target,
                     const RunOptions& options);

/// Replaces what the report says of the config's rates.
void add_profile_notes(const Profile& profile, const Config& config, RunReport& report);

}  // namespace crosstile
