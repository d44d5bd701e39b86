#include "sim/config/inference_keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/analog/inference_device.h"
#include "sim/config/refusal.h"
#include "sim/config/statistics_file.h"

namespace crosstile {
namespace {

/// aihwkit's conductances are in µS, and reports give siemens. No cell conducts 0.01 S.
Key& add_conductance(KeyTable& table, const std::string& name, std::optional<double>& field) {
    Key& key = table.add(name, field, Dimension::conductance).range(0, 0.1);
    key.assign = [assign = key.assign](const Key& row, const Yaml& given) {
        Yaml with_unit = given;
        if (parse_number(given.text).value_or(0) >= 0.01) {
            with_unit.text += " uS";
        }
        return assign(row, with_unit);
    };
    return key;
}

/// `drift.kind` offers the kinds that drift, and with them their keys, apart from programming's.
void add_drift_kind(KeyTable& table, Config& config) {
    KindChoice<DeviceModel>& kinds = config.kinds.device;
    std::vector<std::string> names{"none"};
    std::vector<std::vector<std::string>> used{{}};
    for (std::size_t index = 0; index < kinds.names().size(); ++index) {
        if (!kinds.at(index).drifts()) {
            continue;
        }
        names.push_back(kinds.names()[index]);
        KeyList list;
        kinds.at(index).add_keys(list, config.analog.device);
        std::vector<std::string>& own = used.emplace_back();
        for (const KindKey& key : list.own()) {
            if (key.name != "prog_noise_scale" && key.name != "acceptance_range" &&
                !key.name.starts_with("corrupt_")) {
                own.push_back(key.name);
            }
        }
    }
    const Key& choice = table.add_choice("drift.kind", config.kinds.drift_kind, names)
                            .doc(
                                "For a device that is trained by pulses: the inference device "
                                "whose drift its weights follow after training.");
    for (std::size_t index = 1; index < names.size(); ++index) {
        table.add_uses(choice, index, "device.", used[index]);
    }
}

std::string in_seconds(double seconds) { return fmt::format("{:g} s", seconds); }

/// Each time after programming at which the run sees the devices, with the key that asks for it.
std::vector<std::pair<const char*, double>> asked_times(const Config& config) {
    std::vector<std::pair<const char*, double>> times(config.drift_times.size());
    std::ranges::transform(config.drift_times, times.begin(), [](double time) {
        return std::pair{"drift.times", time};
    });
    const WeightModifier& modifier = config.training.hardware_aware.modifier;
    if (modifier.type == ModifierType::device && modifier.pcm_t_inference > 0) {
        times.emplace_back("modifier.pcm_t_inference", modifier.pcm_t_inference);
    }
    return times;
}

void check_table_times(const StatisticsFile& read, const Config& config) {
    const std::vector<double>& times = read.table.times;
    for (const auto& [key, time] : asked_times(config)) {
        if (time < times.front() || time > times.back()) {
            const bool is_early = time < times.front();
            throw InputError(is_early ? read.first_time : read.last_time,
                             fmt::format("the table {} at {}, but {} asks for {}; its times must "
                                         "cover the run's",
                                         is_early ? "begins" : "ends",
                                         in_seconds(is_early ? times.front() : times.back()), key,
                                         in_seconds(time)));
        }
    }
}

void check_figures(const Config& config, const DeviceFigures& figures) {
    const auto text = [](double siemens) {
        return format_quantity(siemens, Dimension::conductance, 6);
    };
    if (const auto& table = config.analog.device.table) {
        for (const auto& [key, value] :
             {std::pair{"device.g_max", figures.g_max}, std::pair{"device.g_min", figures.g_min}}) {
            if (value < table->targets.front() * (1 - 1e-9) ||
                value > table->targets.back() * (1 + 1e-9)) {
                refuse_key(config, key,
                           fmt::format("expected a conductance among the table's targets, from {} "
                                       "to {}, got {}",
                                       text(table->targets.front()), text(table->targets.back()),
                                       text(value)));
            }
        }
    }
    if (figures.g_min >= figures.g_max * (1 - 1e-6)) {
        refuse_key(config,
                   config.origins.contains("device.g_min") ? "device.g_min" : "device.g_max",
                   fmt::format("g_max, {}, must lie above g_min, {}", text(figures.g_max),
                               text(figures.g_min)));
    }
    for (const auto& [key, time] : asked_times(config)) {
        if (time > figures.last_time) {
            refuse_key(config, key,
                       fmt::format("this device was measured for {}, and has no model for {}",
                                   in_seconds(figures.last_time), in_seconds(time)));
        }
    }
}

}  // namespace

void add_inference_keys(KeyTable& table, Config& config) {
    DeviceParameters& device = config.analog.device;
    const Need values = needs_mode(Mode::functional);
    const Need drifts = needs("a device that drifts", [&] {
        return model_of(device).drifts() || config.kinds.drift_kind != "none";
    });
    const auto with_figure = [&](const char* text, double DeviceFigures::*figure) {
        return needs(text, [&device, figure] {
            const InferenceDevice* model = inference_model_of(device);
            return model != nullptr && model->usual(device).*figure > 0;
        });
    };
    table.section({});
    Key& file = table.add_file("device.statistics", config.kinds.statistics_file);
    file.doc(
        "A CSV table of measured conductances over time, which defines an inference device; see "
        "[devices.md](devices.md#a-table-of-your-own).");
    file.describe_values = [](const Key&) { return "a file's name, or none"; };
    add_conductance(table, "device.g_max", device.g_max)
        .needing(drifts)
        .doc(
            "Conductance that stands for a tile's largest weight; `auto` is the device's own. A "
            "bare number from 0.01 up is in µS, as in aihwkit.");
    table.section({values});
    add_drift_kind(table, config);
    table.section({values, drifts});
    add_conductance(table, "device.g_min", device.g_min)
        .doc(
            "Conductance that stands for a weight of zero, or with one device for each weight, for "
            "the smallest weight; `auto` is the device's own.");
    table.add("device.t_0", device.t_0, Dimension::time)
        .range(1e-9, 1e9)
        .needing(with_figure("a phase-change device", &DeviceFigures::t_0))
        .doc(
            "Time from the last programming pulse to the drift time 0; `auto` is the device's "
            "own.");
    table.add("device.t_read", device.t_read, Dimension::time)
        .range(1e-12, 1)
        .needing(with_figure("a device with 1/f noise", &DeviceFigures::t_read))
        .doc("Duration of a read, which bounds the 1/f noise; `auto` is the device's own.");
    table.add("device.corrupt_devices_high", device.corrupt_devices_high)
        .range(0, 1)
        .needing(
            needs("stuck cells of an inference device",
                  [&] { return model_of(device).drifts() && device.corrupt_devices_prob > 0; }))
        .doc("How many of the stuck devices are stuck at `g_max`. Unit: share.");
    const Need compensated =
        needs("device.drift_compensation", [&] { return device.drift_compensation; });
    table.add("device.compensate_columns", device.compensate_columns)
        .needing(compensated)
        .doc(
            "Whether drift compensation gives each output a factor of its own, in place of one for "
            "the tile.");
    table.add("device.compensate_to_targets", device.compensate_to_targets)
        .needing(compensated)
        .doc(
            "Whether drift compensation compares with the exact weights, in place of a reading "
            "just after programming.");
    table.add("drift.times", config.drift_times, Dimension::time)
        .range(0, 1e12)
        .doc(
            "Times after programming at which the network is tested. The outputs, totals and "
            "accuracy of the run are those of the first.");
}

void choose_statistics(Config& config) {
    DeviceParameters& device = config.analog.device;
    const ChosenKinds& kinds = config.kinds;
    const bool is_for_drift = kinds.drift_kind == "statistics";
    if (kinds.statistics_file == "none") {
        if (device.kind == DeviceKind::statistics || is_for_drift) {
            refuse_key(config, is_for_drift ? "drift.kind" : "device.kind",
                       "statistics needs a table; name its file in device.statistics");
        }
        return;
    }
    if (device.table != nullptr) {
        return;
    }
    const Origin named = config.origin_of("device.statistics");
    const auto folder = named.line > 0 ? std::filesystem::path(named.file).parent_path() : "";
    StatisticsFile read = read_statistics(folder / kinds.statistics_file);
    if (!config.origins.contains("drift.times")) {
        config.drift_times = {read.table.times.front()};
    }
    check_table_times(read, config);
    device.table = std::make_shared<const ConductanceTable>(std::move(read.table));
    if (!is_for_drift) {
        device.kind = DeviceKind::statistics;
        config.device_source = {};
    }
}

void settle_drift(Config& config) {
    DeviceParameters& device = config.analog.device;
    ChosenKinds& kinds = config.kinds;
    if (kinds.drift_kind != "none") {
        if (model_of(device).drifts()) {
            refuse_key(config, "drift.kind",
                       "is for a device that is trained by pulses; an inference device drifts by "
                       "its own model");
        }
        if (reads_fast_array(config.analog.optimizer)) {
            refuse_key(config, "drift.kind",
                       "the drift of a fast array is not modelled, so optimizer.gamma must be 0");
        }
        const auto& names = kinds.device.names();
        const auto index =
            static_cast<std::size_t>(std::ranges::find(names, kinds.drift_kind) - names.begin());
        kinds.drift_model = kinds.registry->devices.copy(index, kinds.device.at(index));
        device.drift_model = kinds.drift_model.get();
    }
    if (const InferenceDevice* model = inference_model_of(device)) {
        const DeviceFigures figures = model->figures(device);
        check_figures(config, figures);
        device.g_max = figures.g_max;
        device.g_min = figures.g_min;
        device.t_0 = figures.t_0 > 0 ? std::optional(figures.t_0) : std::nullopt;
        device.t_read = figures.t_read > 0 ? std::optional(figures.t_read) : std::nullopt;
    }
}

}  // namespace crosstile
