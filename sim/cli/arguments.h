#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/io/run_options.h"
#include "sim/run/prepare/workload_options.h"

namespace crosstile {

/// The command line of `simulate`, with its numbers checked.
struct Arguments : WorkloadOptions {
    std::string config;
    std::vector<std::string> overrides;
    std::optional<Task> task;
    Mode mode = Mode::timing;
    std::optional<std::int64_t> batch;
    std::optional<std::int64_t> steps;
    std::optional<std::int64_t> seed;
    std::optional<std::int64_t> threads;

    std::optional<std::int64_t> prompt;
    std::optional<std::int64_t> generate;

    bool lists_passes = false;
    std::string compiled;
    std::string mapping;
    std::string save_mapping;

    std::string target;
    std::string output;
    std::string dataset;
    std::optional<std::int64_t> samples;
    std::optional<std::int64_t> epochs;
    std::string save_weights;
    std::string profile;
    std::string save_profile;
    std::string checkpoint;
    std::optional<std::int64_t> checkpoint_every;
    std::string resume;
    bool measures_errors = false;
    std::optional<std::int64_t> programmings;
    std::string save_conductances;

    std::string format = "table";
    std::string columns;
    bool has_details = false;
    std::string out;
    std::string log;
    std::string vcd;
    std::string trace;
    std::string trace_window = ":";
    bool lists_inputs = false;
    bool is_quiet = false;
    bool lists_columns = false;
    bool lists_keys = false;
    bool lists_parts = false;
    std::optional<std::string> quantity;
    std::vector<std::string> explained_layers;
};

/// Nothing if it printed the help or the version. Throws InputError for bad usage.
std::optional<Arguments> parse_arguments(int count, char** words);

}  // namespace crosstile
