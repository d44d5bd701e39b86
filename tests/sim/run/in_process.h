#pragma once

#include <boost/test/unit_test.hpp>

#include "sim/report/json_report.h"
#include "sim/run/functional_run.h"
#include "sim/run/prepare/prepare_graph.h"
#include "sim/run/timing_run.h"
#include "tests/support/child_process.h"
#include "tests/support/simulate.h"

namespace crosstile::test {

/// A run through the libraries, with what the command line cannot give.
struct OwnRun {
    std::string config = "ideal";
    std::string yaml =
        "input: [64]\nlayers: [{name: fc, type: linear, out_features: 32, bias: false}]\n";
    std::string settings;
    RunOptions options;
    const Registry* registry = nullptr;
    RunHooks hooks;

    /// The JSON report with its `warnings`, and in functional mode its `outputs`. It elaborates.
    [[nodiscard]] nlohmann::json report() const {
        const ScratchFolder folder;
        const Config machine =
            load_config(source_file("configs/" + config + ".yaml"), words_of(settings), registry);
        const Graph graph = prepare_graph({folder.write("net.yaml", yaml)}, machine, options.task);
        FunctionalResult result;
        if (options.mode == Mode::timing) {
            result.report = run_timing(graph, machine, options, hooks);
        } else {
            result = run_functional(graph, machine, options, {.keeps_outputs = true}, hooks);
        }
        nlohmann::json json = nlohmann::json::parse(json_text(to_json(result.report, machine)));
        json["warnings"] = idle_key_warnings(machine, options);
        for (const std::string& warning : result.report.warnings) {
            json["warnings"].push_back(warning);
        }
        json["outputs"] = result.outputs.empty() ? std::vector<float>() : result.outputs[0].values;
        return json;
    }
    [[nodiscard]] nlohmann::json in_child() const {
        return in_child_process([this] { return report(); });
    }
};

inline void check_error(const std::function<void()>& work, const Words& phrases) {
    try {
        work();
        BOOST_ERROR("nothing was thrown, but " << phrases[0] << " was expected");
    } catch (const std::exception& error) {
        for (const std::string& phrase : phrases) {
            BOOST_TEST((std::string(error.what()).find(phrase) != std::string::npos),
                       error.what() << " lacks " << phrase);
        }
    }
}

}  // namespace crosstile::test
