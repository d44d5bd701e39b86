#include "sim/cli/resumed_curves.h"

#include <fstream>

#include "sim/config/resolved_keys.h"
#include "sim/report/json_report.h"

namespace crosstile {
namespace {

/// The machine is built from these values before the checkpoint's checksum is read.
void check_range(const Config& config, const std::string& key, const Json& value,
                 const std::string& file) {
    ResolvedKeys(config).table().find(key)->set(*parse_yaml(value.dump(), file), {file}, key);
}

/// Returns whether it changed the device.
bool take_fit(const Json& stored, const std::string& file, const std::string& prefix,
              const Config& config, const DeviceSource& source, DeviceParameters& device) {
    const std::filesystem::path curve = stored.at(prefix + "curve").get<std::string>();
    if (source.curve == "none" ||
        curve.filename() != std::filesystem::path(source.curve).filename()) {
        return false;
    }
    bool has_changed = false;
    const auto take = [&]<typename Value>(const char* name, Value& field) {
        if (!config.origins.contains(prefix + name) && stored.at(prefix + name) != Json(field)) {
            const auto value = stored.at(prefix + name).get<Value>();
            check_range(config, prefix + name, value, file);
            field = value;
            has_changed = true;
        }
    };
    take("dw_min", device.dw_min);
    take("dw_min_std", device.dw_min_std);
    take("piecewise_up", device.piecewise_up);
    take("piecewise_down", device.piecewise_down);
    return has_changed;
}

}  // namespace

void keep_fits_of_checkpoint(const std::filesystem::path& checkpoint, Config& config) {
    if (config.curve_fits.empty() || !std::filesystem::is_regular_file(checkpoint)) {
        return;
    }
    std::string header;
    std::ifstream stream(checkpoint, std::ios::binary);
    std::getline(stream, header);
    try {
        const Json stored = Json::parse(header).at("config");
        const bool slow = take_fit(stored, checkpoint.string(), "device.", config,
                                   config.device_source, config.analog.device);
        const bool fast = take_fit(stored, checkpoint.string(), "optimizer.fast_device.", config,
                                   config.fast_device_source, config.analog.optimizer.fast_device);
        if (slow || fast) {
            config.curve_fits.clear();
            config.warnings = {checkpoint.string() +
                               ": the device curve now gives another fit; training goes on with "
                               "the device that the checkpoint holds"};
        }
    } catch (const Json::exception&) {
        // Loading the checkpoint says what is wrong with it.
    }
}

}  // namespace crosstile
