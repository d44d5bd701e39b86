#pragma once

#include <deque>
#include <filesystem>

#include "models/analog/analog_tile.h"
#include "sim/compile/job.h"
#include "sim/io/output_folder.h"
#include "sim/values/aware_block.h"
#include "sim/values/recorder.h"

namespace crosstile {

/// Everything that a network has learnt: the tiles' devices and the digital parameters.
class NetworkState {
public:
    struct Matrix {
        AnalogParameters analog;       ///< With its layer's own noise and bounds.
        std::deque<AnalogTile> tiles;  ///< By block.
        std::deque<Recorder> recorders;
        std::deque<AwareBlock> aware;  ///< By block, in hardware-aware training.
        WeightMatrix exact;  ///< For the digital cores, or to measure the tiles' error against.
    };

    /// Loads or draws every parameter, and programs the tiles.
    NetworkState(const Target& target, const RunOptions& options, bool keeps_exact_weights);

    /// Its tiles, each behind its recorder.
    [[nodiscard]] ActivitySources sources();

    /// The job's rate, unless the parameter has one of its own.
    [[nodiscard]] double rate_of(ParameterId parameter, double job_rate, bool is_digital) const;
    /// That of the tiles' own updates; 0 if step() takes their place.
    [[nodiscard]] double rate_of_tiles(const MappedMatrix& matrix, double job_rate) const;
    /// Of a digital parameter.
    void step(ParameterId parameter, double learning_rate);

    /// From now on, training programs use the `aware` blocks in place of the tiles.
    void start_hardware_aware_training();
    void begin_aware_step(std::int64_t step);
    void end_aware_step(double learning_rate);
    /// Writes what those blocks have learnt to the tiles.
    void program_aware_weights();

    /// In the shape and order of the workload's file.
    [[nodiscard]] std::vector<float> current_values(ParameterId parameter) const;
    /// Makes the present weights the ones that errors are measured against.
    void refresh_exact_weights();
    /// As in aihwkit, a tile that has learnt no range infers with the first one, if that is given.
    void start_input_ranges();
    /// Until calibrate(), forward reads are exact and record their ranges.
    void observe_ranges();
    /// Sets each matrix's converters to the ranges that its tiles saw.
    void calibrate();
    /// Moves PCM tiles to `seconds` after programming. Returns drift compensation's reads.
    std::vector<std::vector<UpdateActivity>> age(double seconds);
    /// Stages a file for each parameter; the caller commits them.
    void save(OutputFolder& folder) const;
    void keep(Archive& archive);
    ThreadPool& pool() { return pool_; }

    std::vector<ParameterValues> parameters;
    std::deque<Matrix> matrices;
    double schedule_factor = 1;      ///< Of the rates that parameters have of their own.
    std::vector<std::string> drawn;  ///< The parameters that the workload has no values for.

private:
    [[nodiscard]] std::vector<float> first_values(ParameterId id) const;
    void program_tiles(std::size_t index, const std::vector<float>& values);
    void prepare_gradient(ParameterId id);
    void for_each_aware_block(const std::function<void(AwareBlock&, ParameterId)>& visit);
    void copy_exact(std::size_t matrix, const std::vector<float>& values);

    const Target& target_;
    std::uint64_t seed_;
    ThreadPool pool_;
    std::vector<DigitalStep> steps_;                     ///< By parameter.
    std::vector<std::optional<std::size_t>> matrix_of_;  ///< By parameter.
};

/// Makes the graph take its parameters from a folder that NetworkState::save wrote.
void use_saved_weights(Graph& graph, const std::filesystem::path& folder);

}  // namespace crosstile
