#include <fmt/format.h>

#include <numeric>
#include <set>

#include "sim/compile/recipe.h"
#include "sim/config/settings.h"
#include "sim/io/text.h"
#include "sim/run/summary.h"

namespace crosstile {
namespace {

/// Fewer than this are not worth a warning.
constexpr std::int64_t least_wasted_tiles = 16;

std::int64_t tiles_for(const MappingProblem& problem, const Mapping& mapping,
                       const Recipe& recipe) {
    const std::vector<std::int64_t> needed = tiles_needed(problem, mapping, recipe);
    return std::accumulate(needed.begin(), needed.end(), std::int64_t{0});
}

void warn_of_empty_cells(const MappingProblem& problem, const Mapping& mapping, RunReport& report) {
    const Recipe plain = recipe_of_config(problem);
    const std::int64_t tiles = tiles_for(problem, mapping, plain);
    std::vector<std::string> remedies;
    const auto consider = [&](const std::string& remedy, const auto& change) {
        Recipe recipe = plain;
        for (std::size_t index = 0; index < recipe.matrices.size(); ++index) {
            change(recipe.matrices[index], mapping.matrices[index].shape.groups > 1);
        }
        if (const std::int64_t fewer = tiles_for(problem, mapping, recipe);
            2 * fewer < tiles && tiles - fewer >= least_wasted_tiles) {
            remedies.push_back(fmt::format("{} needs {}", remedy, with_commas(fewer)));
        }
    };
    if (tiles <= least_wasted_tiles) {
        return;
    }
    consider("mapping.pack_groups=true", [](MatrixRecipe& own, bool) { own.is_packed = true; });
    consider("mapping.layers.NAME.placement=digital for the grouped (depthwise) layers",
             [](MatrixRecipe& own, bool is_grouped) {
                 own.type = is_grouped ? std::nullopt : own.type;
             });
    if (remedies.empty() && problem.task == Task::inference) {
        consider("mapping.share_tiles=true", [](MatrixRecipe& own, bool) { own.shares = true; });
    }
    if (!remedies.empty()) {
        report.warnings.push_back(fmt::format(
            "the mapping wastes most of its {} tiles, whose cells are largely empty: {}; or let "
            "mapping.search choose",
            with_commas(tiles), joined(remedies, ", and ")));
    }
}

void warn_of_idle_tiles(const Target& target, RunReport& report) {
    const std::int64_t idle = report.chip_tiles - report.used_tiles;
    if (idle > report.used_tiles && idle >= least_wasted_tiles && report.used_tiles > 0 &&
        !is_shipped(target.config.origin_of("chip.tiles"))) {
        report.warnings.push_back(fmt::format(
            "the mapping leaves {} of the machine's {} tiles unused: lower chip.tiles{}",
            with_commas(idle), with_commas(report.chip_tiles),
            report.options.task == Task::inference ? ", or set mapping.replication=auto" : ""));
    }
}

void note_loading(const Target& target, RunReport& report) {
    std::int64_t staying = 0;
    std::int64_t loaded = 0;
    std::int64_t folded = 0;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        const bool is_loaded =
            !matrix.stays || target.trains_in_memory(matrix, report.options.task);
        (is_loaded ? loaded : staying) += matrix.is_on_tiles() ? 1 : 0;
        folded += matrix.folds() > 1 ? 1 : 0;
    }
    std::vector<std::string>& lines = report.assumptions;
    if (staying > 0) {
        lines.push_back(fmt::format(
            "The weights{} are on the tiles when the run starts; programming them is not charged.",
            loaded > 0 ? fmt::format(" of {} matrices", staying) : ""));
    }
    if (target.mapping.stages > 1) {
        lines.push_back(fmt::format(
            "The network runs in {} stages, and every step programs {} weights anew{}.",
            target.mapping.stages, staying > 0 ? "the other matrices'" : "every tile's",
            folded > 0 ? fmt::format("; {} of the matrices are folded in time", folded) : ""));
    }
    if (report.options.task == Task::training && loaded > 0) {
        lines.emplace_back(
            "Digital tiles sum the gradients, and cores step the weights in memory by "
            "digital_optimizer.kind.");
    }
}

void warn_of_digital_tiles(const Target& target, RunReport& report) {
    std::set<std::string> warnings;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        const Config& config = target.config.of_type(matrix.grade.type);
        if (!matrix.is_on_tiles() || !has_digital_tiles(config.analog)) {
            continue;
        }
        const Layer& layer = target.graph.layers[target.graph.nodes[matrix.users[0]].layer];
        if (layer.adc_bits || layer.dac_bits) {
            warnings.insert("a layer's adc_bits and dac_bits have no effect on digital tiles");
        }
        for (const std::string key : {"mapping.weight_slices", "programming.weight_bits"}) {
            if (target.config.tile_types.empty() && config.origins.contains(key)) {
                warnings.insert(key + " has no effect on digital tiles");
            }
        }
        if (config.analog.operands.input_bits > target.costs.spec().word_bits) {
            warnings.insert(
                "the digital tiles' input_bits exceed digital.word_bits, at which inputs are "
                "stored and moved; raise it");
        }
    }
    report.warnings.insert(report.warnings.end(), warnings.begin(), warnings.end());
}

void note_choice(const Target& target, const SearchRecord& search, RunReport& report) {
    const Mapping& mapping = target.mapping;
    if (search.objective != Objective::none) {
        std::vector<std::string> moved;
        for (const MappedMatrix& matrix : mapping.matrices) {
            const Layer& layer = target.graph.layers[target.graph.nodes[matrix.users[0]].layer];
            if (matrix.is_on_tiles() != (layer.placement == Placement::analog) ||
                matrix.grade.type != (matrix.is_on_tiles() ? layer.tile_type.value_or(0) : 0)) {
                moved.push_back(printable(layer.name));
            }
        }
        moved.erase(std::unique(moved.begin(), moved.end()), moved.end());
        if (!moved.empty()) {
            report.assumptions.push_back(
                "The search weighs cost alone, and has moved these layers to the cores or to "
                "another type of tile, which changes their values: " +
                joined(moved) + ".");
        }
        return;
    }
    const bool has_copies = std::ranges::any_of(
        mapping.matrices, [](const MappedMatrix& matrix) { return matrix.replicas > 1; });
    if (mapping.stages > 1 && !has_copies) {
        report.warnings.push_back(fmt::format(
            "mapping.replication: no layer is copied, since the network runs in {} stages and no "
            "tile is spare; raise chip.tiles",
            mapping.stages));
    } else if (mapping.stages == 1 && report.used_tiles < report.chip_tiles) {
        report.assumptions.push_back(fmt::format(
            "Replication stopped at {} of the {} tiles: of the {} mappings that were simulated, "
            "none with more was faster.",
            report.used_tiles, report.chip_tiles, search.trials));
    }
}

}  // namespace

void add_mapping_notes(const Target& target, RunReport& report) {
    note_loading(target, report);
    warn_of_digital_tiles(target, report);
    const MappingOptions& rules = target.config.mapping;
    if (report.search) {
        note_choice(target, *report.search, report);
    } else if (!report.mapping_file.empty()) {
        if (rules.search != Objective::none || rules.replication == Replication::automatic) {
            report.warnings.emplace_back(
                "mapping.search and mapping.replication have no effect with --mapping");
        }
        return;
    } else {
        warn_of_idle_tiles(target, report);
    }
    if (rules.search == Objective::none) {
        warn_of_empty_cells({target.graph, target.config, target.costs, report.options.task},
                            target.mapping, report);
    }
}

}  // namespace crosstile
