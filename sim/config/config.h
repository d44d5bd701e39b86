#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "models/analog/activity.h"
#include "models/analog/parameters.h"
#include "sim/config/chosen_kinds.h"
#include "sim/config/curve/curve_summary.h"
#include "sim/config/hardware.h"
#include "sim/config/language_options.h"
#include "sim/config/layer_rates.h"
#include "sim/config/mapping_options.h"
#include "sim/config/training_options.h"
#include "sim/cost/library/part.h"
#include "sim/io/input_error.h"
#include "sim/io/run_options.h"

namespace crosstile {

struct CalibrationOptions {
    std::int64_t samples = 0;
    double headroom = 1.0;
    double percentile = 100.0;
};

/// Where a device's parameters come from, beside its own keys.
struct DeviceSource {
    std::string preset = "none";
    std::string curve = "none";
};

/// One entry of `mapping.layers`.
struct LayerSetting {
    std::string pattern;
    std::string field;
    std::string value;
    Origin origin;
};

struct Config;
class SpareTables;

/// One entry of `tile_types`: tiles that a chip has beside those of the config's own keys.
struct TileType {
    std::string name;
    std::optional<std::int64_t> count;  ///< On each chip, with the optimizer's; none for `auto`.
    Origin origin;
    std::vector<std::string> keys;         ///< Those that the entry gives.
    std::shared_ptr<const Config> config;  ///< The whole config with them.
};

/// Every key, checked and resolved.
struct Config {
    ChosenKinds kinds;
    AnalogParameters analog;
    AssumedRates assume;
    bool assumes_by_layer_kind = false;
    std::map<LayerKind, AssumedRates> layer_rates;  ///< In place of `assume`.
    MappingOptions mapping;
    LanguageOptions language;
    Hardware hardware;
    TrainingOptions training;
    std::int64_t burst = 32;
    double burst_share = 0.03;
    bool detects_steady_state = true;
    bool samples_timing = true;
    bool computes_ahead = true;
    std::int64_t threshold_bits = 32;
    std::vector<LayerSetting> layer_settings;  ///< Later ones override earlier ones.
    std::vector<TileType> tile_types;
    CalibrationOptions calibration;
    std::vector<double> drift_times{0.0};
    DeviceSource device_source;
    DeviceSource fast_device_source;
    std::map<std::string, CurveSummary> curve_fits;  ///< By the key that names a curve.
    std::vector<std::string> warnings;

    std::string file;
    std::map<std::string, Origin> origins;  ///< Of the keys that were given.

    std::vector<std::string> assumptions;  ///< The config's own caveats, for the report.
    std::vector<std::string> part_names;
    std::map<std::string, Figure> figures;  ///< Those of parts that are in force, by key.
    std::map<std::string, std::set<std::string>> figure_warnings;
    Corner corner = Corner::nominal;
    std::shared_ptr<SpareTables> spare_tables;  ///< For ResolvedKeys; it may be null.

    /// Where a key was set, or the config file itself if it has its default.
    [[nodiscard]] Origin origin_of(const std::string& key) const;
    [[nodiscard]] const AssumedRates& rates_of(LayerKind kind) const;

    /// Type 0 is the config's own, and those of `tile_types` follow.
    [[nodiscard]] std::size_t type_count() const { return tile_types.size() + 1; }
    [[nodiscard]] const Config& of_type(std::size_t type) const {
        return type == 0 ? *this : *tile_types.at(type - 1).config;
    }
    [[nodiscard]] std::vector<std::string> type_names() const;
    /// On any type of tile.
    [[nodiscard]] bool has_device_that_drifts() const;
};

/// For a KeyTable to fill in.
inline Config blank_config(std::shared_ptr<const Registry> registry) {
    return {.kinds = ChosenKinds(std::move(registry))};
}

/// Reads a config file and its bases, then applies overrides of the form "adc.bits=6". Without a
/// registry, it can name only the built-in kinds.
Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides,
                   const Registry* registry = nullptr);

/// A value in SI base units.
using KeyValue = std::variant<bool, std::int64_t, double, std::string, std::vector<double>>;

std::vector<std::pair<std::string, KeyValue>> resolved_keys(const Config& config);

/// One line for each reason why keys that the user gave have no effect in this run.
std::vector<std::string> idle_key_warnings(const Config& config, const RunOptions& options);

/// The `assume.*` keys that stand in for values in this run, each as a line with its value for
/// each of the kinds of layer.
std::vector<std::string> assumed_rate_lines(const Config& config, const RunOptions& options,
                                            const std::set<LayerKind>& kinds);

/// The cost keys of this run that stand at a default for which no source exists.
std::vector<std::string> assumed_cost_keys(const Config& config, const RunOptions& options);

/// One line for each law that this run uses outside its fitted range, apart from those of reads.
std::set<std::string> fitted_range_warnings(const Config& config, const RunOptions& options);

/// The cost keys of this run that `technology.*` leaves as they are, if it is set.
std::vector<std::string> unscaled_cost_keys(const Config& config, const RunOptions& options);

/// A key's value, and where it comes from.
struct Provenance {
    std::string key;
    std::string value;   ///< As a user would write it; for a part, its value or law.
    std::string figure;  ///< Such as "adc.sar.energy"; empty if no part gives it.
    std::string source;  ///< A citation, "assumption", or the place where the user gave it.
};

/// Of every key that has an effect in this run, by name.
std::map<std::string, Provenance> provenance_of(const Config& config, const RunOptions& options);

/// docs/config-keys.md.
std::string key_reference(const Registry* registry = nullptr);

}  // namespace crosstile
