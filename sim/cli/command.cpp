#include "sim/cli/command.h"

#include <fmt/core.h>

#include <iostream>

#include "sim/cli/progress.h"
#include "sim/cli/run_setup.h"
#include "sim/cosim/image/image.h"
#include "sim/cost/library/library.h"
#include "sim/io/files.h"
#include "sim/io/input_list.h"
#include "sim/io/text.h"
#include "sim/report/columns.h"
#include "sim/report/csv_report.h"
#include "sim/report/explanation.h"
#include "sim/report/html_report.h"
#include "sim/report/table_report.h"
#include "sim/trace/event_log.h"
#include "sim/trace/pipeline_chart.h"
#include "sim/trace/timeline.h"
#include "sim/trace/wait_summary.h"
#include "sim/trace/waveform/waveform.h"
#include "sim/values/profile.h"

namespace crosstile {
namespace {

/// So that a long run does not end on a path that it cannot write.
void prepare_outputs(const Arguments& arguments) {
    for (const std::string& folder :
         {arguments.out, arguments.save_weights, arguments.dump_passes}) {
        std::error_code error;
        if (!folder.empty() && !std::filesystem::create_directories(folder, error) && error) {
            throw InputError({folder}, "cannot make this folder: " + error.message());
        }
    }
    for (const std::string& file :
         {arguments.output, arguments.save_profile, arguments.checkpoint}) {
        std::error_code error;
        if (!file.empty() && !std::filesystem::is_other(file, error)) {
            const OutputFile trial(file);
        }
    }
}

RunReport run_with_values(const Arguments& arguments, const Graph& graph, const Config& config,
                          const RunSetup& setup, const RunHooks& hooks) {
    FunctionalResult result = run_functional(graph, config, setup.options, setup.functional, hooks);
    for (std::size_t index = 0; index < result.outputs.size(); ++index) {
        if (Shape& shape = result.outputs[index].shape;
            graph.has_batch_axis && (shape[0] == 1 || shape[1] == 1)) {
            shape[1] *= shape[0];
            shape.erase(shape.begin());
        }
        std::filesystem::path file = arguments.output;
        write_npy(index == 0 ? file : file.replace_extension(fmt::format(".{}.npy", index)),
                  result.outputs[index]);
    }
    return std::move(result.report);
}

RunReport run_with_profile(const std::string& file, const Graph& graph, const Config& config,
                           const RunOptions& options, RunHooks hooks) {
    Profile profile;
    hooks.rates = [&](const Target& target) {
        return (profile = load_profile(file, target, options)).rates;
    };
    RunReport report = run_timing(graph, config, options, hooks);
    std::erase_if(report.assumptions,
                  [](const std::string& line) { return line.starts_with("assume."); });
    report.assumptions.insert(report.assumptions.begin(), profile.description);
    if (!profile.mismatches.empty()) {
        report.warnings.push_back(
            file + ": the profile was measured with other settings: " + joined(profile.mismatches));
        report.assumptions.push_back("The profile is taken to hold although " +
                                     joined(profile.mismatches) + ".");
    }
    for (const auto& [key, origin] : config.origins) {
        if (key.starts_with("assume.")) {
            report.warnings.push_back(
                fmt::format("{}: {}: no effect in this run, since the profile replaces it",
                            origin.text(), key));
        }
    }
    return report;
}

RunReport run(const Arguments& arguments, const Graph& graph, const Config& config,
              const RunSetup& setup, WaitSummary& waits) {
    Progress progress(arguments.is_quiet);
    RunHooks hooks{.on_progress = [&](double share) { progress.show(share); },
                   .ends_process = true};
    if (!arguments.explained_layers.empty()) {
        hooks.collectors.push_back(&waits);
    }
    std::optional<Waveform> waveform;
    if (!arguments.vcd.empty()) {
        hooks.collectors.push_back(&waveform.emplace(arguments.vcd, graph));
    }
    std::optional<EventLog> log;
    if (!arguments.log.empty()) {
        hooks.collectors.push_back(&log.emplace(arguments.log, graph));
    }
    std::optional<Timeline> timeline;
    if (!arguments.trace.empty()) {
        hooks.collectors.push_back(&timeline.emplace(
            arguments.trace, graph, parse_time_window(arguments.trace_window, {"--trace-window"})));
    }
    std::optional<PipelineChart> chart;
    if (arguments.format == "html" || !arguments.out.empty()) {
        hooks.collectors.push_back(&chart.emplace(graph.layers.size()));
    }
    RunReport report =
        arguments.mode == Mode::functional ? run_with_values(arguments, graph, config, setup, hooks)
        : arguments.profile.empty()
            ? run_timing(graph, config, setup.options, hooks)
            : run_with_profile(arguments.profile, graph, config, setup.options, hooks);
    if (waveform) {
        waveform->commit();
    }
    if (log) {
        log->commit();
    }
    if (timeline) {
        timeline->commit();
        if (timeline->slices() == 0) {
            report.warnings.push_back(arguments.trace + ": nothing happens in the traced time");
        }
    }
    if (chart) {
        report.pipeline = chart->picture();
    }
    return report;
}

std::string explanations_text(const Json& report) {
    std::vector<std::string> texts;
    for (const Json& explanation : report["explanations"]) {
        texts.push_back(explanation_text(explanation));
    }
    return joined(texts, "\n");
}

std::string list_inputs(const Arguments& arguments) {
    InputList inputs;
    const Config config = load_config(find_input(arguments.config), arguments.overrides);
    prepare_graph(arguments, config, task_of(arguments, config));
    return inputs.text();
}

/// By the file's name.
std::map<std::string, std::string> all_reports(const Json& report,
                                               const std::vector<std::string>& columns) {
    std::map<std::string, std::string> files{
        {"report.json", json_text(report)},
        {"report.txt", table_report(report, columns)},
        {"layers.csv", csv_report(report)},
        {"summary.csv", csv_of(Json::array({summary_record(report)}))}};
    if (report.contains("explanations")) {
        files["explanation.txt"] = explanations_text(report);
    }
    for (const std::string series : {"curve", "drift", "passes"}) {
        if (report.contains(series)) {
            files[series + ".csv"] = csv_of(report[series]);
        }
    }
    return files;
}

}  // namespace

std::string run_command(const Arguments& arguments) {
    if (arguments.lists_keys || arguments.lists_columns) {
        return arguments.lists_keys ? key_reference() : joined(all_columns(), "\n") + "\n";
    }
    if (arguments.lists_passes || arguments.lists_parts) {
        return arguments.lists_passes ? list_passes() : part_reference();
    }
    if (arguments.lists_inputs) {
        return list_inputs(arguments);
    }
    const auto columns =
        arguments.columns.empty() ? std::vector<std::string>() : parse_columns(arguments.columns);
    const Config config = load_config(find_input(arguments.config), arguments.overrides);
    const Task task = task_of(arguments, config);
    prepare_outputs(arguments);
    const Graph graph = prepare_graph(arguments, config, task);
    const RunSetup setup = set_up_run(arguments, task, graph);
    if (!arguments.compiled.empty()) {
        write_file(
            arguments.compiled,
            make_image({arguments, task, setup.options.batch, setup.options.seed}, graph, config));
        return "";
    }
    std::vector<LayerId> explained;
    for (const std::string& name : arguments.explained_layers) {
        explained.push_back(layer_named(graph, name));
    }
    WaitSummary waits;
    const RunReport result = run(arguments, graph, config, setup, waits);
    for (const auto& warnings : {idle_key_warnings(config, setup.options), result.warnings}) {
        for (const std::string& warning : warnings) {
            std::cerr << "warning: " << printable(warning) << "\n";
        }
    }
    Json report = to_json(result, config);
    for (const LayerId layer : explained) {
        report["explanations"].push_back(
            explanation_of(layer, graph, config, result, waits.sums()));
    }
    const auto page = [&] {
        return html_report(report, result.floor_plan, result.pipeline, columns);
    };
    if (!arguments.out.empty()) {
        auto files = all_reports(report, columns);
        files["report.html"] = page();
        write_files(arguments.out, files);
    }
    if (arguments.format == "html") {
        return page();
    }
    if (arguments.format == "json") {
        return json_text(report);
    }
    if (!explained.empty()) {
        return arguments.format == "csv" ? csv_of(explanation_rows(report["explanations"]))
                                         : explanations_text(report);
    }
    return arguments.format == "csv" ? csv_report(report, columns) : table_report(report, columns);
}

}  // namespace crosstile
