#include "sim/cli/command.h"

#include <iostream>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/cli/progress.h"
#include "sim/import/workload.h"
#include "sim/ops/loss.h"
#include "sim/report/columns.h"
#include "sim/report/csv_report.h"
#include "sim/report/table_report.h"
#include "sim/run/timing_run.h"
#include "sim/trace/event_log.h"

namespace crosstile {
namespace {

RunOptions run_options(const Arguments& arguments, const Config& config, const Graph& graph) {
    const bool has_optimizer = config.analog.optimizer.kind != OptimizerKind::none;
    return {.task = arguments.task.value_or(has_optimizer ? Task::training : Task::inference),
            .mode = arguments.mode,
            .batch = arguments.batch.value_or(graph.batch.value_or(1)),
            .steps = arguments.steps.value_or(1),
            .seed = static_cast<std::uint64_t>(arguments.seed.value_or(0)),
            .threads = static_cast<int>(arguments.threads.value_or(1))};
}

void make_folder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) {
        throw InputError({folder.string()}, "--out: cannot make this folder: " + error.message());
    }
}

void write_reports(const std::filesystem::path& folder, const Json& report, const std::vector<std::string>& columns) {
    write_file(folder / "report.json", json_text(report));
    write_file(folder / "report.txt", table_report(report, columns));
    write_file(folder / "layers.csv", csv_report(report));
    write_file(folder / "summary.csv", csv_of(Json::array({summary_record(report)})));
}

}  // namespace

std::string run_command(const Arguments& arguments) {
    if (arguments.lists_keys || arguments.lists_columns) {
        return arguments.lists_keys ? key_reference() : joined(all_columns(), "\n") + "\n";
    }
    const auto columns = arguments.columns.empty() ? std::vector<std::string>() : parse_columns(arguments.columns);
    const Config config = load_config(find_input(arguments.config), arguments.overrides);
    Graph graph = load_workload(find_input(arguments.workload));
    const RunOptions options = run_options(arguments, config, graph);
    if (options.task == Task::training) {
        add_default_loss(graph);
    }
    if (!arguments.out.empty()) {
        make_folder(arguments.out);
    }
    Progress progress(arguments.is_quiet);
    RunHooks hooks{.on_progress = [&](double share) { progress.show(share); }};
    std::optional<EventLog> log;
    if (!arguments.log.empty()) {
        hooks.collectors.push_back(&log.emplace(arguments.log, graph));
    }
    const Json report = to_json(run_timing(graph, config, options, hooks), config);
    for (const std::string& warning : idle_key_warnings(config, options)) {
        std::cerr << "warning: " << warning << "\n";
    }
    if (log) {
        log->commit();
    }
    if (!arguments.out.empty()) {
        write_reports(arguments.out, report, columns);
    }
    if (arguments.format == "json") {
        return json_text(report);
    }
    return arguments.format == "csv" ? csv_report(report, columns) : table_report(report, columns);
}

}  // namespace crosstile
