#include "sim/values/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/io/files.h"
#include "sim/io/text.h"
#include "sim/values/identity.h"

namespace crosstile {
namespace {

Json profile_identity(const Target& target) { return identity_of(target, "crosstile profile", 1); }

/// Under the names of the `assume.*` keys.
std::vector<std::pair<std::string, double*>> rate_fields(AssumedRates& rates,
                                                         const Target& target) {
    std::vector<std::pair<std::string, double*>> fields{
        {"train_length", &rates.train_length},
        {"pulse_density", &rates.pulse_density},
        {"transfer_train_length", &rates.transfer_train_length},
        {"transfer_pulse_density", &rates.transfer_pulse_density}};
    for (const auto& [prefix, read] : {std::pair<std::string, ReadRates*>{"", &rates.forward},
                                       {"backward_", &rates.backward},
                                       {"transfer_", &rates.transfer}}) {
        fields.insert(fields.end(), {{prefix + "retry_rate", &read->retry_rate},
                                     {prefix + "zero_share", &read->zero_share},
                                     {prefix + "crossbar_load", &read->crossbar_load}});
    }
    if (std::ranges::any_of(target.mapping.matrices, [&](const MappedMatrix& matrix) {
            return target.parameters_of(matrix).unit_cell.refreshes();
        })) {
        fields.insert(fields.end(), {{"refresh_train_length", &rates.refresh_train_length},
                                     {"refresh_pulse_density", &rates.refresh_pulse_density}});
    }
    return fields;
}

ExpertShares parse_expert_shares(const Json& stored, const std::string& file,
                                 const std::vector<Mixture>& mixtures) {
    ExpertShares shares = stored.value("expert_shares", ExpertShares());
    const auto fits = [](const std::vector<double>& own, const Mixture& mixture) {
        const double sum = std::accumulate(own.begin(), own.end(), 0.0);
        return std::ssize(own) == mixture.experts &&
               std::abs(sum - static_cast<double>(mixture.chosen)) < 1e-6 &&
               std::ranges::all_of(own, [](double share) { return share >= 0 && share <= 1; });
    };
    if (!std::ranges::equal(shares, mixtures, fits)) {
        throw InputError({file},
                         "expert_shares: expected a share from 0 to 1 for each expert of each "
                         "mixture, which add up to the experts that a token takes");
    }
    return shares;
}

Profile parse_profile(const Json& stored, const std::string& file, const Target& target,
                      const RunOptions& options) {
    const Json own = profile_identity(target);
    check_identity(stored, own, file);
    const bool trains = options.task == Task::training;
    if (trains && stored.at("task") != "training") {
        throw InputError({file}, "it was measured in inference, and has no activity for training");
    }
    Profile profile{.file = file};
    for (const KeyChange& change : changed_keys(stored, own)) {
        if (starts_with_any(change.key,
                            "tile.rows tile.columns mapping.pack_groups mapping.weight_slices "
                            "device.unit_cell.kind") ||
            (trains && change.key == "optimizer.kind")) {
            throw InputError({file}, "it does not fit this config: " + change.text);
        }
        if (starts_with_any(change.key,
                            "forward. device. mapping.weight_ mapping.slice_ calibration. drift. "
                            "dac.encoding dac.stream_bits crossbar.off_") ||
            (trains && starts_with_any(change.key, "backward. update. optimizer."))) {
            profile.mismatches.push_back(change.text);
        }
    }
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        const Json& blocks = stored.at("activity").at(profile.rates.size()).at("blocks");
        if (blocks.size() != matrix.blocks.size()) {
            throw InputError(
                {file}, fmt::format("it does not fit this mapping: {} had {} blocks and has {}",
                                    in_quotes(target.graph.parameters[matrix.parameter].name),
                                    blocks.size(), matrix.blocks.size()));
        }
        auto& rates =
            profile.rates.emplace_back(matrix.blocks.size(), AssumedRates{.are_measured = true});
        for (std::size_t block = 0; block < rates.size(); ++block) {
            for (const auto& [name, field] : rate_fields(rates[block], target)) {
                *field = blocks.at(block).at(name).get<double>();
                if (*field < 0 ||
                    *field > (name.ends_with("share") ? 1 : (name.ends_with("rate") ? 64 : 1e7))) {
                    throw InputError(
                        {file}, fmt::format("{} is {}, which no run can measure", name, *field));
                }
            }
        }
    }
    profile.description = fmt::format(
        "Retries, zero vectors, crossbar load and pulses are the rates in the profile {}, measured "
        "over {} steps of batch {}.",
        printable(std::filesystem::path(file).filename().string()), stored.at("steps").dump(),
        stored.at("batch").dump());
    if (target.graph.tokens) {
        profile.expert_shares = parse_expert_shares(stored, file, target.graph.tokens->mixtures);
    }
    if (!profile.expert_shares.empty()) {
        profile.description += " Each token draws its experts on its own, by the profile's shares.";
    }
    if (trains && stored["batch"] != options.batch) {
        profile.description +=
            " Gradients shrink as the batch grows, so pulses at this batch would differ.";
    }
    return profile;
}

}  // namespace

void save_profile(const std::filesystem::path& file, const Target& target,
                  const NetworkState& state, const RunOptions& options,
                  const ExpertShares& expert_shares) {
    Json json = profile_identity(target);
    json.update({{"task", options.task == Task::training ? "training" : "inference"},
                 {"batch", options.batch},
                 {"steps", options.steps},
                 {"activity", Json::array()}});
    for (std::size_t index = 0; index < state.matrices.size(); ++index) {
        const MappedMatrix& matrix = target.mapping.matrices[index];
        Json blocks = Json::array();
        for (std::size_t block = 0; block < matrix.blocks.size(); ++block) {
            AssumedRates rates = state.matrices[index].recorders[block].rates(
                matrix.blocks[block].shape, target.parameters_of(matrix));
            for (const auto& [name, field] : rate_fields(rates, target)) {
                blocks[block][name] = *field;
            }
        }
        json["activity"].push_back(
            {{"layer", target.graph.layers[target.graph.nodes[matrix.users[0]].layer].name},
             {"blocks", blocks}});
    }
    if (!expert_shares.empty()) {
        json["expert_shares"] = expert_shares;
    }
    write_file(file, json_text(json));
}

Profile load_profile(const std::filesystem::path& file, const Target& target,
                     const RunOptions& options) {
    try {
        const auto refuse_deep = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
            return depth < 16;
        };
        return parse_profile(
            Json::parse(read_file(file, std::size_t{1} << 30U), refuse_deep, false), file.string(),
            target, options);
    } catch (const Json::exception& error) {
        throw InputError({file.string()}, std::string("the profile is damaged: ") + error.what());
    }
}

void add_profile_notes(const Profile& profile, const Config& config, RunReport& report) {
    std::erase_if(report.assumptions,
                  [](const std::string& line) { return line.starts_with("assume."); });
    report.assumptions.insert(report.assumptions.begin(), profile.description);
    if (!profile.mismatches.empty()) {
        report.warnings.push_back(
            profile.file +
            ": the profile was measured with other settings: " + joined(profile.mismatches));
        report.assumptions.push_back("The profile is taken to hold although " +
                                     joined(profile.mismatches) + ".");
    }
    for (const auto& [key, origin] : config.origins) {
        if (key.starts_with("assume.") && key != "assume.by_layer_kind") {
            report.warnings.push_back(
                fmt::format("{}: {}: no effect in this run, since the profile replaces it",
                            origin.text(), key));
        }
    }
}

}  // namespace crosstile
