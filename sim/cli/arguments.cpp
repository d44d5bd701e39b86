#include "sim/cli/arguments.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "sim/io/input_error.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

void add_count(CLI::App& app, const std::string& name, std::optional<std::int64_t>& field,
               std::int64_t lowest, std::int64_t highest, const std::string& help) {
    const auto store = [&field, name, lowest, highest](const std::string& text) {
        field = parse_integer(text);
        if (field < lowest || field > highest) {
            throw InputError({name}, fmt::format("expected a whole number from {} to {}, got {}",
                                                 lowest, highest, in_quotes(text)));
        }
    };
    app.add_option_function<std::string>(name, store, help)->type_name("N");
}

void add_word(CLI::App& app, const std::string& name, const std::vector<std::string>& words,
              const std::function<void(const std::string&)>& use, const std::string& help) {
    const auto store = [name, words, use](const std::string& text) {
        if (std::count(words.begin(), words.end(), lower_case(text)) == 0) {
            throw InputError({name}, fmt::format("expected one of {}, got {}{}", joined(words),
                                                 in_quotes(text), suggestion(text, words)));
        }
        use(lower_case(text));
    };
    app.add_option_function<std::string>(name, store, help)->type_name(joined(words, "|"));
}

void add_run_options(CLI::App& app, Arguments& arguments) {
    app.add_option("CONFIG", arguments.config, "The machine, as a YAML config")->type_name("");
    app.add_option("WORKLOAD", arguments.workload,
                   "The network: YAML, ONNX, a topology CSV or a Hugging Face config")
        ->type_name("");
    app.add_option("--set", arguments.overrides, "Override a config key; repeatable")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false)
        ->take_all();
    add_word(
        app, "--task", {"inference", "training"},
        [&](const std::string& word) {
            arguments.task = word == "training" ? Task::training : Task::inference;
        },
        "Default: training, unless optimizer.kind is none");
    add_word(
        app, "--mode", {"timing", "functional"},
        [&](const std::string& word) {
            arguments.mode = word == "timing" ? Mode::timing : Mode::functional;
        },
        "timing (the default) gives costs; functional also computes values and accuracy");
    add_count(app, "--batch", arguments.batch, 1, limits::batch,
              "Samples in a step; default: the workload's, else 1");
    add_count(app, "--steps", arguments.steps, 1, limits::steps, "Batches to run; default: 1");
    add_count(app, "--prompt", arguments.prompt, 1, limits::batch,
              "Tokens in the prompt of a language model");
    add_count(app, "--generate", arguments.generate, 1, limits::batch,
              "New tokens; the prompt's pass gives the first");
    add_count(app, "--seed", arguments.seed, 0, 9'000'000'000'000'000,
              "The seed of all random numbers; default: 0");
    add_count(app, "--threads", arguments.threads, 1, 1024,
              "Threads for functional mode; no result depends on their number");
}

void add_compiler_options(CLI::App& app, Arguments& arguments) {
    app.add_option("--dim", arguments.dimensions,
                   "The size of an ONNX model's symbolic axis; repeatable")
        ->type_name("NAME=N")
        ->allow_extra_args(false)
        ->take_all();
    app.add_option("--skip-pass", arguments.skipped_passes, "Leave out these compiler passes")
        ->type_name("A,B")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->take_all();
    app.add_flag("--no-passes", arguments.skips_all_passes, "Leave out every compiler pass");
    app.add_option("--dump-passes", arguments.dump_passes, "Write the graph after each pass")
        ->type_name("DIR");
    app.add_option("--compile", arguments.compiled,
                   "Write the network for the accelerator's LOAD command, and do not run")
        ->type_name("FILE");
    app.add_option("--mapping", arguments.mapping, "Run with this mapping")->type_name("FILE");
    app.add_option("--save-mapping", arguments.save_mapping, "Write the run's mapping as YAML")
        ->type_name("FILE");
    app.add_flag("--list-passes", arguments.lists_passes, "Print the compiler passes");
}

void add_data_options(CLI::App& app, Arguments& arguments) {
    app.add_option("--dataset", arguments.dataset, "A folder of IDX, CIFAR binary or .npy files")
        ->type_name("DIR");
    add_count(app, "--samples", arguments.samples, 1, limits::steps,
              "Use only the first N samples; without data, the size of an epoch");
    add_count(app, "--epochs", arguments.epochs, 1, 1'000'000,
              "Passes over the training data, in place of --steps");
    app.add_option("--profile", arguments.profile, "Timing mode: take activity from this profile")
        ->type_name("FILE");
    const auto add_path = [&](const char* name, auto& field, const char* type, const char* help) {
        return app.add_option(name, field, help)->type_name(type)->group("Functional mode");
    };
    add_path("--input", arguments.inputs, "X.npy",
             "Samples along the first axis; one for each input")
        ->allow_extra_args(false)
        ->take_all();
    add_path("--target", arguments.target, "Y.npy", "Labels or targets for --input");
    add_path("--output", arguments.output, "Y.npy", "Write the network's results");
    add_path("--weights", arguments.weights, "DIR", "Start from weights that --save-weights wrote");
    add_path("--save-weights", arguments.save_weights, "DIR", "Write each parameter as .npy");
    add_path("--save-profile", arguments.save_profile, "FILE",
             "Save the measured retries, load and pulses for --profile");
    add_path("--checkpoint", arguments.checkpoint, "FILE",
             "Save training's state after each epoch, and at the end");
    add_path("--resume", arguments.resume, "FILE", "Resume training from a checkpoint");
    add_count(app, "--checkpoint-every", arguments.checkpoint_every, 1, limits::steps,
              "Also save a checkpoint after every N steps");
    app.get_option("--checkpoint-every")->group("Functional mode");
    add_count(app, "--programmings", arguments.programmings, 1, 100'000,
              "Program and test N times, for means and standard deviations");
    app.get_option("--programmings")->group("Functional mode");
    add_path("--save-conductances", arguments.save_conductances, "DIR",
             "Write what an inference device's cells hold at each drift time");
    app.add_flag("--errors", arguments.measures_errors,
                 "Give each layer's error against exact products")
        ->group("Functional mode");
}

void check_compile_options(const CLI::App& app) {
    const std::vector<std::string> allowed{
        "CONFIG",    "WORKLOAD", "--compile",   "--set",       "--task",        "--batch", "--seed",
        "--weights", "--dim",    "--skip-pass", "--no-passes", "--dump-passes", "--quiet"};
    for (const CLI::Option* option : app.get_options()) {
        if (option->count() > 0 &&
            std::count(allowed.begin(), allowed.end(), option->get_name()) == 0) {
            throw InputError({option->get_name()},
                             "has no effect with --compile, which runs nothing");
        }
    }
}

void check_combinations(const CLI::App& app, const Arguments& arguments) {
    if (!arguments.compiled.empty()) {
        check_compile_options(app);
        return;
    }
    for (const CLI::Option* option : app.get_options()) {
        if (option->count() > 0 && option->get_group() == "Functional mode" &&
            arguments.mode == Mode::timing) {
            throw InputError({option->get_name()}, "needs --mode functional");
        }
    }
    const auto given = [&](const char* name) { return app.count(name) > 0; };
    for (const auto& [one, other] : {std::pair{"--steps", "--epochs"},
                                     {"--input", "--dataset"},
                                     {"--weights", "--resume"},
                                     {"--steps", "--prompt"},
                                     {"--steps", "--generate"}}) {
        if (given(one) && given(other)) {
            throw InputError({one}, fmt::format("give {} or {}, not both", one, other));
        }
    }
    for (const auto& [option, needed] : {std::pair{"--target", "--input"},
                                         {"--checkpoint-every", "--checkpoint"},
                                         {"--trace-window", "--trace"}}) {
        if (given(option) && !given(needed)) {
            throw InputError({option}, fmt::format("needs {}", needed));
        }
    }
    if (given("--details") && !given("--out") &&
        (arguments.format != "table" || given("--explain"))) {
        throw InputError({"--details"}, "is for the table's report, which this run does not print");
    }
    if (given("--profile") && arguments.mode == Mode::functional) {
        throw InputError({"--profile"},
                         "is for timing mode; functional mode measures its own activity");
    }
}

void add_output_options(CLI::App& app, Arguments& arguments) {
    add_word(
        app, "--format", {"table", "json", "csv", "html"},
        [&](const std::string& word) { arguments.format = word; }, "What goes to standard output");
    app.add_option("--columns", arguments.columns, "The table's or the CSV's columns")
        ->type_name("A,B,C");
    app.add_flag("--details", arguments.has_details,
                 "Add every component, memory use, wear and all assumptions to the table's report");
    app.add_option("--out", arguments.out, "Write every report into this folder")->type_name("DIR");
    app.add_option("--log", arguments.log, "Write a line for each transaction")->type_name("FILE");
    app.add_option("--explain", arguments.explained_layers,
                   "Show where a layer's time and energy come from; repeatable")
        ->type_name("LAYER")
        ->allow_extra_args(false)
        ->take_all();
    app.add_option("--trace", arguments.trace, "Write a timeline that Perfetto opens")
        ->type_name("FILE");
    app.add_option("--trace-window", arguments.trace_window,
                   "Trace only this stretch of simulated time, such as 1ms:1.2ms")
        ->type_name("FROM:TO");
    app.add_flag("--list-inputs", arguments.lists_inputs,
                 "Print the files that the config and the workload use, and do not run");
    app.add_option("--vcd", arguments.vcd, "Write waveforms that GTKWave opens")->type_name("FILE");
    app.add_flag("--quiet", arguments.is_quiet, "Show no progress");
    app.add_flag("--list-columns", arguments.lists_columns, "Print the columns' names");
    app.add_flag("--list-keys", arguments.lists_keys, "Print the reference of config keys");
    app.add_flag("--list-parts", arguments.lists_parts, "Print the shipped component library");
    app.add_option("--quantity", arguments.quantity, "Print a quantity, such as 1y, in base units")
        ->type_name("TEXT");
}

[[noreturn]] void refuse_extra(const CLI::App& app, const std::string& word) {
    std::vector<std::string> known;
    for (const CLI::Option* option : app.get_options()) {
        known.push_back(option->get_name());
    }
    throw InputError({}, (word.starts_with('-') ? "unknown option " : "unexpected argument ") +
                             in_quotes(word) + suggestion(word, known));
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, char** words) {
    Arguments arguments;
    CLI::App app("Simulates a network on an analog in-memory-computing accelerator.", "simulate");
    app.option_defaults()->take_last();
    app.allow_extras();
    app.set_version_flag("--version", CROSSTILE_VERSION);
    add_run_options(app, arguments);
    add_compiler_options(app, arguments);
    add_data_options(app, arguments);
    add_output_options(app, arguments);
    try {
        app.parse(count, words);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw InputError({}, printable(error.what()));
    }
    if (!app.remaining().empty()) {
        refuse_extra(app, app.remaining()[0]);
    }
    if (arguments.workload.empty() && !arguments.lists_columns && !arguments.lists_keys &&
        !arguments.lists_passes && !arguments.lists_parts && !arguments.quantity) {
        throw InputError({}, "usage: simulate CONFIG WORKLOAD [options]; --help lists the options");
    }
    check_combinations(app, arguments);
    arguments.keeps_cache = arguments.mode == Mode::timing && arguments.compiled.empty();
    return arguments;
}

}  // namespace crosstile
