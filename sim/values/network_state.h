#pragma once

#include <deque>
#include <filesystem>

#include "models/analog/analog_tile.h"
#include "sim/compile/job.h"
#include "sim/io/output_folder.h"
#include "sim/values/recorder.h"

namespace crosstile {

/// Everything that a network has learnt: the tiles' devices and the digital parameters.
class NetworkState {
public:
    struct Matrix {
        std::deque<AnalogTile> tiles;  ///< By block.
        std::deque<Recorder> recorders;
        WeightMatrix exact;  ///< For the digital cores, or to measure the tiles' error against.
    };

    /// Loads or draws every parameter, and programs the tiles.
    NetworkState(const Target& target, const RunOptions& options, bool keeps_exact_weights);

    /// Its tiles, each behind its recorder.
    [[nodiscard]] ActivitySources sources();

    /// Plain gradient descent on a digital parameter.
    void step(ParameterId parameter, double learning_rate);
    /// In the shape and order of the workload's file.
    [[nodiscard]] std::vector<float> current_values(ParameterId parameter) const;
    /// Makes the present weights the ones that errors are measured against.
    void refresh_exact_weights();
    /// Until calibrate(), forward reads are exact and record their ranges.
    void observe_ranges();
    /// Sets each matrix's converters to the ranges that its tiles saw.
    void calibrate(double headroom);
    /// Moves PCM tiles to `seconds` after programming. Returns drift compensation's reads.
    std::vector<std::vector<UpdateActivity>> age(double seconds);
    /// Stages a file for each parameter; the caller commits them.
    void save(OutputFolder& folder) const;
    void keep(Archive& archive);
    ThreadPool& pool() { return pool_; }

    std::vector<ParameterValues> parameters;
    std::deque<Matrix> matrices;
    std::vector<std::string> drawn;  ///< The parameters that the workload has no values for.

private:
    void copy_exact(std::size_t matrix, const std::vector<float>& values);

    const Target& target_;
    ThreadPool pool_;
    std::vector<std::optional<std::size_t>> matrix_of_;  ///< By parameter.
};

/// Makes the graph take its parameters from a folder that NetworkState::save wrote.
void use_saved_weights(Graph& graph, const std::filesystem::path& folder);

}  // namespace crosstile
