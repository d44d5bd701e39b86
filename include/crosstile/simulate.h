#pragma once

#include <vector>

namespace crosstile {

class BridgeBase;
struct Registry;

/// What a program of your own adds to `simulate`. It owns none of them.
struct Extensions {
    /// The kinds that configs may name, from "models/kinds/registry.h"; null for the built-in ones.
    const Registry* registry = nullptr;
    /// From "models/fabric/bridge.h", each bound to its target.
    std::vector<BridgeBase*> bridges;
};

/// The whole of the program `simulate`: call it once, from sc_main, and return what it returns. It
/// prints the report and any error, sets SystemC's report handler and runs the kernel.
int run_simulate(int count, char** words, const Extensions& extensions = {});

}  // namespace crosstile
