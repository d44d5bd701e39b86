// Three chips train and run one network side by side: with the C++ bound manager, with the RTL,
// and with the RTL under back-pressure. The first two must agree in every value and figure, and
// the third must differ in time alone.

#include <iostream>
#include <random>

#include "pin_adapter.h"
// After Verilator's headers, which would take SystemC's clock if they saw it.
#include "../platform/board.h"

namespace {

constexpr const char* config = "configs/tiki_taka.yaml";
constexpr std::size_t samples = 16;

struct Outcome {
    std::vector<float> outputs;
    std::uint64_t retries = 0;
    std::uint64_t time_ps = 0;
};

Board::Program train_and_infer(Outcome& outcome) {
    crosstile::CompileOptions options;
    options.batch = 8;
    return [&outcome, image = crosstile::compile_network(config, "workloads/mlp.yaml", options)](
               Board& board) {
        std::mt19937 random(1);
        std::vector<float> inputs(samples * 784);
        std::generate(inputs.begin(), inputs.end(),
                      [&] { return static_cast<float>(random() % 256) / 255; });
        std::vector<std::int32_t> labels(samples);
        std::generate(labels.begin(), labels.end(),
                      [&] { return static_cast<std::int32_t>(random() % 10); });
        board.load(image, CROSSTILE_MODE_FUNCTIONAL);
        board.train(inputs, labels);
        outcome = {board.infer(inputs), board.read<std::uint64_t>(CROSSTILE_REG_RETRY_MATVECS),
                   board.read<std::uint64_t>(CROSSTILE_REG_TIME_PS)};
    };
}

bool holds(bool condition, const char* claim) {
    std::cout << (condition ? "ok      " : "FAILED  ") << claim << "\n";
    return condition;
}

int compare(const std::string& vcd, const std::vector<std::string>& overrides) {
    const auto checked_by = [&](crosstile::BoundChecker* checker) {
        crosstile::AcceleratorOptions options;
        // Low bounds, so that many reads saturate.
        options.overrides = {"forward.out_bound=0.5", "backward.bound_management=iterative",
                             "backward.out_bound=0.5"};
        options.overrides.insert(options.overrides.end(), overrides.begin(), overrides.end());
        options.bound_checker = checker;
        options.most_tiles = 64;
        return options;
    };
    PinAdapter free_pins(0, vcd);
    PinAdapter stalled_pins(3);
    Outcome model;
    Outcome rtl;
    Outcome stalled;
    Board model_board("model", config, checked_by(nullptr), train_and_infer(model));
    Board rtl_board("rtl", config, checked_by(&free_pins), train_and_infer(rtl));
    Board stalled_board("stalled", config, checked_by(&stalled_pins), train_and_infer(stalled));
    sc_core::sc_start();

    std::cout << "retries: " << rtl.retries << "\nrtl_cycles: " << free_pins.total_cycles
              << "\nstalled_cycles: " << stalled_pins.total_cycles
              << "\nmodel_ps: " << model.time_ps << "\nrtl_ps: " << rtl.time_ps
              << "\nstalled_ps: " << stalled.time_ps << "\n";
    bool all = holds(free_pins.total_cycles > 0 && rtl.retries > 0, "the RTL asked for retries");
    all &= holds(rtl.outputs == model.outputs, "the same values");
    all &= holds(rtl_board.chip.report() == model_board.chip.report(),
                 "the same counts, times and energies in every layer");
    all &= holds(stalled.outputs == model.outputs && stalled.time_ps > model.time_ps,
                 "back-pressure on the pins slows the chip, and changes no value");
    return all ? 0 : 1;
}

}  // namespace

int sc_main(int count, char** words) {
    if (count < 2) {
        std::cerr << "usage: rtl_bound_manager PINS.vcd [KEY=VALUE...]\n";
        return 2;
    }
    try {
        return compare(words[1], {words + 2, words + count});
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << "\n";
        return 1;
    }
}
