#include <algorithm>
#include <chrono>
#include <iostream>

#include "models/analog/analog_tile.h"
#include "models/analog/noise.h"

// Prints the best time, in seconds, of a noisy read of 256 vectors on a 512 x 512 tile, with the
// default converters, noise and management.

int main() {
    using namespace crosstile;
    constexpr std::int64_t size = 512;
    constexpr std::int64_t vectors = 256;
    AnalogParameters parameters;
    parameters.device.kind = DeviceKind::ideal;
    parameters.forward.bound_management = BoundManagement::iterative;
    WeightMatrix weights({size, size});
    for (std::int64_t row = 0; row < size; ++row) {
        fill_normal(RandomKey(1).with(row), weights[row], size);
        std::for_each_n(weights[row], size, [](float& weight) { weight *= 0.02F; });
    }
    AnalogTile tile(weights.shape(), parameters, RandomKey(2));
    tile.set_weights(weights);
    Floats inputs(vectors * size);
    Floats outputs(vectors * size);
    fill_normal(RandomKey(3), inputs.data(), vectors * size);
    std::vector<ReadActivity> activity;
    std::chrono::duration<double> best{1e9};
    for (std::int64_t step = 0; step < 100; ++step) {
        activity.clear();
        const auto start = std::chrono::steady_clock::now();
        tile.read(ReadDirection::forward, {0, step, 0, vectors}, {inputs.data(), size},
                  {outputs.data(), size}, activity);
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    std::cout << best.count() << "\n";
}
