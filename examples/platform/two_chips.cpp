// Two accelerators in one simulation, each with its own config and workload. Each runs one step in
// timing mode, and the program prints their JSON reports as a list.

#include <iostream>

#include "board.h"

namespace {

Board::Program one_step(const std::string& config, const std::string& workload) {
    return [image = crosstile::compile_network(config, workload)](Board& board) {
        board.load(image, CROSSTILE_MODE_TIMING);
        const std::size_t batch = board.read(CROSSTILE_REG_BATCH);
        const std::vector<float> inputs(batch *
                                        board.read<std::uint64_t>(CROSSTILE_REG_INPUT_WORDS));
        if (const auto targets = board.read<std::uint64_t>(CROSSTILE_REG_TARGET_WORDS);
            targets > 0) {
            board.train(inputs, std::vector<std::int32_t>(batch * targets));
        } else {
            board.infer(inputs);
        }
        std::cerr << board.name() << ": " << board.read<std::uint64_t>(CROSSTILE_REG_MATVECS)
                  << " mat-vecs, done at " << sc_core::sc_time_stamp() << "\n";
    };
}

}  // namespace

int sc_main(int count, char** words) {
    if (count != 5) {
        std::cerr << "usage: two_chips CONFIG WORKLOAD CONFIG WORKLOAD\n";
        return 2;
    }
    // The platform's choice. The chips' counts, times and energies do not depend on it.
    sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
    try {
        Board first("first", words[1], {}, one_step(words[1], words[2]));
        Board second("second", words[3], {}, one_step(words[3], words[4]));
        sc_core::sc_start();
        std::cout << "[" << first.chip.report() << "," << second.chip.report() << "]\n";
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << "\n";
        return 1;
    }
    return 0;
}
