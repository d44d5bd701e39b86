#pragma once

#include "sim/compile/mapping.h"

// The choices from which the mapper builds a mapping. The config's rules, a search and a mapping
// file each give one.

namespace crosstile {

struct MatrixRecipe {
    std::optional<std::size_t> type;  ///< Of its tiles; none for the digital cores.
    bool is_packed = false;
    std::int64_t copies = 1;
    bool shares = false;  ///< Its blocks may lie beside those of other matrices.
    /// Whether it keeps its tiles. If not given, it does when all of its type fit.
    std::optional<bool> stays;
    bool starts_stage = false;  ///< If it takes turns: even where it would fit the stage before.
    /// Of the first copies. A shorter list than the blocks folds the matrix.
    std::vector<std::vector<std::int64_t>> tiles;
    Origin origin;
};

enum class BufferChoice : std::uint8_t { by_rule, with_writer, with_reader, global };

struct NodeRecipe {
    std::int64_t core_count = 0;      ///< 0 for the rule's.
    std::vector<std::int64_t> cores;  ///< In place of a count.
    BufferChoice buffer = BufferChoice::by_rule;
    std::optional<BufferPin> pin;  ///< In place of a choice.
    Origin origin;
};

struct Recipe {
    std::vector<MatrixRecipe> matrices;
    std::vector<NodeRecipe> nodes;
    std::optional<MachinePart> part;
    Origin part_origin;
    bool may_leave_part = false;         ///< Then the part only shapes the floor plan.
    std::vector<std::int64_t> clusters;  ///< Those that the rules may use, in rising order.
    std::int64_t least_tiles = 0;        ///< Of an `auto` chip.
    /// Multiplies the time that the rule allows an operator, before it gets more cores.
    double core_pace = 1;
    Origin origin;
};

/// Each weight matrix with its users, and without blocks.
Mapping list_matrices(const MappingProblem& problem);
Recipe recipe_of_config(const MappingProblem& problem);
/// Throws InputError if it does not fit the machine, or breaks a rule of training.
Mapping build_mapping(const MappingProblem& problem, const Recipe& recipe);

/// Of one copy. Counting them is quick even where there would be too many to make.
std::int64_t count_blocks(const MatrixShape& shape, const Config& of_type, bool is_packed);
BlockShape largest_block(const MatrixShape& shape, const Config& of_type, bool is_packed);
std::vector<Block> split_into_blocks(const MatrixShape& shape, const Config& of_type,
                                     bool is_packed);
/// By type: the tiles with which every matrix stays.
std::vector<std::int64_t> tiles_needed(const MappingProblem& problem, const Mapping& listed,
                                       const Recipe& recipe);
/// The whole machine that build_mapping would make.
MachinePart machine_of(const MappingProblem& problem, const Recipe& recipe);
/// Copies would break the order of a recurrent layer's vectors, or of outputs that add up.
bool may_be_copied(const Graph& graph, const MappedMatrix& matrix);

/// Whether the user has left that type, or for none the cores, open to a layer.
bool allows_type(const Layer& layer, std::optional<std::size_t> type);

/// Whether that type is digital, although the user gave the layer converters or analog tiles.
bool drops_analog_pin(const MappingProblem& problem, const Layer& layer,
                      std::optional<std::size_t> type);
/// False if the node's output goes to the host, or is its input under another shape.
bool has_own_buffer(const MappingProblem& problem, NodeId id);

/// The parts of build_mapping that follow the placing of blocks, in order.
void check_tiles(const MappingProblem& problem, Mapping& mapping);
void assign_cores(const MappingProblem& problem, const Recipe& recipe, Mapping& mapping);

}  // namespace crosstile
