// `simulate`, with a DRAM model of our own behind the first chip:
//     simulate_banked_dram BANKS CONFIG WORKLOAD [OPTIONS]

#include <crosstile/simulate.h>
#include <models/fabric/bridge.h>

#include <cstdlib>
#include <iostream>

#include "banked_dram.h"

extern "C" int sc_main(int count, char** words) {
    const long banks = count > 1 ? std::strtol(words[1], nullptr, 10) : 0;
    if (banks < 1 || banks > 1024) {
        std::cerr << "usage: simulate_banked_dram BANKS CONFIG WORKLOAD [OPTIONS], with 1 to 1024 "
                     "banks\n";
        return 2;
    }
    BankedDram dram("dram", static_cast<std::size_t>(banks));
    crosstile::Bridge<> bridge("bridge", {crosstile::Place::Kind::dram, 0});
    bridge.bind(dram.socket);

    crosstile::Extensions extensions;
    extensions.bridges = {&bridge};
    const int status = crosstile::run_simulate(count - 1, words + 1, extensions);
    std::cerr << "row_hits: " << dram.hits << "\nrow_conflicts: " << dram.conflicts << "\n";
    return status;
}

// SystemC's own main would print a banner.
int main(int count, char** words) { return sc_main(count, words); }
