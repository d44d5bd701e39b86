#include "sim/cli/command.h"

#include <fmt/format.h>

#include <iostream>

#include "sim/cli/device_options.h"
#include "sim/cli/generation_setup.h"
#include "sim/cli/outputs.h"
#include "sim/cli/progress.h"
#include "sim/cli/report_folder.h"
#include "sim/cli/resumed_curves.h"
#include "sim/cli/run_setup.h"
#include "sim/cli/token_input.h"
#include "sim/config/layer_controls.h"
#include "sim/cosim/image/image.h"
#include "sim/cost/library/library.h"
#include "sim/io/files.h"
#include "sim/io/input_list.h"
#include "sim/io/quantity_text.h"
#include "sim/io/text.h"
#include "sim/report/columns.h"
#include "sim/report/csv_report.h"
#include "sim/report/explanation.h"
#include "sim/report/html_report.h"
#include "sim/report/table_report.h"
#include "sim/run/language/functional_generation.h"
#include "sim/run/prepare/grown_tiles.h"
#include "sim/run/timing_run.h"
#include "sim/trace/event_log.h"
#include "sim/trace/pipeline_chart.h"
#include "sim/trace/timeline.h"
#include "sim/trace/wait_summary.h"
#include "sim/trace/waveform/waveform.h"

namespace crosstile {
namespace {

void print_warnings(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
        std::cerr << "warning: " << printable(warning) << "\n";
    }
}

RunReport run_with_values(const Arguments& arguments, const Graph& graph, const Config& config,
                          const RunSetup& setup, const RunHooks& hooks) {
    FunctionalResult result = (graph.tokens ? run_functional_generation : run_functional)(
        graph, config, setup.options, setup.functional, hooks);
    for (std::size_t index = 0; index < result.outputs.size(); ++index) {
        if (Shape& shape = result.outputs[index].shape;
            graph.has_batch_axis && (shape[0] == 1 || shape[1] == 1)) {
            shape[1] *= shape[0];
            shape.erase(shape.begin());
        }
        write_npy(result_file(arguments, index), result.outputs[index]);
    }
    return std::move(result.report);
}

RunReport run(const Arguments& arguments, const Graph& graph, const Config& config,
              const RunSetup& setup, const Extensions& extensions, WaitSummary& waits) {
    Progress progress(arguments.is_quiet);
    RunHooks hooks{.platform = {.bridges = extensions.bridges, .ends_process = true},
                   .on_progress = [&](double share) { progress.show(share); },
                   .profile = arguments.profile,
                   .mapping_file = arguments.mapping,
                   .keeps_mapping_text = !arguments.save_mapping.empty(),
                   .on_search_progress = [&](double share) { progress.show(share, "searching"); }};
    std::vector<Collector*>& collectors = hooks.platform.collectors;
    if (!arguments.explained_layers.empty()) {
        collectors.push_back(&waits);
    }
    std::optional<Waveform> waveform;
    if (!arguments.vcd.empty()) {
        collectors.push_back(&waveform.emplace(arguments.vcd, graph));
    }
    std::optional<EventLog> log;
    if (!arguments.log.empty()) {
        collectors.push_back(&log.emplace(arguments.log, graph));
    }
    std::optional<Timeline> timeline;
    if (!arguments.trace.empty()) {
        collectors.push_back(&timeline.emplace(
            arguments.trace, graph, parse_time_window(arguments.trace_window, {"--trace-window"})));
    }
    std::optional<PipelineChart> chart;
    PowerChart power;
    if (arguments.format == "html" || !arguments.out.empty()) {
        collectors.push_back(&chart.emplace(graph.layers.size()));
        collectors.push_back(&power);
    }
    RunReport report = arguments.mode == Mode::functional
                           ? run_with_values(arguments, graph, config, setup, hooks)
                           : run_timing(graph, config, setup.options, hooks);
    if (!arguments.save_mapping.empty()) {
        write_file(arguments.save_mapping, report.mapping_text);
    }
    if (arguments.mode == Mode::timing && trains_off_chip(config.analog) &&
        arguments.task != Task::inference) {
        const std::string note =
            "Hardware-aware training runs off the chip, in functional mode, and is not costed. The "
            "costs are the chip's, for inference.";
        report.assumptions.insert(report.assumptions.begin(), note);
        if (arguments.task) {
            report.warnings.push_back("--task training: " + note);
        }
    }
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
    // A sketch of some positions is no picture of the run.
    const auto is_whole = [](const GenerationPhase& phase) {
        return phase.simulated_tokens == phase.tokens && phase.long_burst == 0;
    };
    if (chart && (!report.generation || (is_whole(report.generation->prefill) &&
                                         is_whole(report.generation->decoding)))) {
        report.pipeline = chart->picture();
        report.power = power.picture();
    }
    return report;
}

std::string quantity_in_base_units(const std::string& text) {
    const auto quantity = parse_any_quantity(text);
    if (!quantity) {
        throw InputError({"--quantity"}, "expected a number with a unit, got " + in_quotes(text));
    }
    return fmt::format("{} {}\n", quantity->value, quantity->unit);
}

std::string list_inputs(const Arguments& arguments, const Registry* registry) {
    InputList inputs;
    const Config config = load_config(find_input(arguments.config), arguments.overrides, registry);
    note_model_weights(arguments, prepare_graph(arguments, config, task_of(arguments, config)));
    InputList::note(arguments.mapping);
    return inputs.text();
}

}  // namespace

std::string run_command(const Arguments& arguments, const Extensions& extensions) {
    if (arguments.lists_keys || arguments.lists_columns) {
        return arguments.lists_keys ? key_reference(extensions.registry)
                                    : joined(all_columns(), "\n") + "\n";
    }
    if (arguments.lists_passes || arguments.lists_parts) {
        return arguments.lists_passes ? list_passes() : part_reference();
    }
    if (arguments.quantity) {
        return quantity_in_base_units(*arguments.quantity);
    }
    if (arguments.lists_inputs) {
        return list_inputs(arguments, extensions.registry);
    }
    const auto columns =
        arguments.columns.empty() ? std::vector<std::string>() : parse_columns(arguments.columns);
    InputList inputs;
    InputList::note(arguments.profile);
    InputList::note(arguments.resume);
    InputList::note(arguments.mapping);
    Config config =
        load_config(find_input(arguments.config), arguments.overrides, extensions.registry);
    keep_fits_of_checkpoint(arguments.resume, config);
    const Task task = task_of(arguments, config);
    prepare_outputs(arguments);
    Graph graph = prepare_graph(arguments, config, task);
    set_generation(arguments, task, graph);
    note_model_weights(arguments, graph);
    check_device_options(arguments, config, graph, task);
    if (const auto grown = grown_tile_keys(config, graph); !grown.empty()) {
        Arguments larger = arguments;
        larger.overrides.insert(larger.overrides.end(), grown.begin(), grown.end());
        return run_command(larger, extensions);
    }
    RunSetup setup = set_up_run(arguments, task, graph);
    check_output_files(arguments, config, graph, task, inputs.files());
    print_warnings(config.warnings);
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
    OutputFolder weights(arguments.save_weights);
    OutputFolder reports(arguments.out);
    std::error_code error;
    const bool share_folder =
        std::filesystem::equivalent(arguments.out, arguments.save_weights, error);
    if (!arguments.save_weights.empty()) {
        setup.functional.save_weights = share_folder ? &reports : &weights;
    }
    OutputFolder conductances(arguments.save_conductances);
    if (!arguments.save_conductances.empty()) {
        setup.functional.save_conductances = &conductances;
    }
    WaitSummary waits;
    const RunReport result = run(arguments, graph, config, setup, extensions, waits);
    if (setup.functional.save_weights == &weights) {
        weights.commit();
    }
    if (setup.functional.save_conductances != nullptr) {
        conductances.commit();
    }
    print_warnings(idle_key_warnings(config, setup.options));
    print_warnings(idle_control_warnings(config, setup.options));
    print_warnings(result.warnings);
    Json report = to_json(result, config);
    for (const LayerId layer : explained) {
        report["explanations"].push_back(
            explanation_of(layer, graph, config, result, waits.sums()));
    }
    const TableOptions table{.columns = columns, .has_details = arguments.has_details};
    const auto page = [&] { return html_report(report, result, columns); };
    if (!arguments.out.empty()) {
        print_warnings(stage_reports(reports, report, table, page()));
        reports.commit();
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
    return arguments.format == "csv" ? csv_report(report, columns) : table_report(report, table);
}

}  // namespace crosstile
