#include "sim/compile/search/copies.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include "sim/compile/search/stages.h"

namespace crosstile {
namespace {

/// Whether its cells last their life even if they are written in every microsecond, as SRAM does.
bool never_wears_out(const Hardware& tile) { return tile.endurance >= tile.life / 1e-6; }

}  // namespace

Copier::Copier(const MappingProblem& problem, std::int64_t samples)
    : problem_(problem), listed_(list_matrices(problem)), samples_(samples) {}

std::int64_t Copier::most_copies(std::size_t matrix) const {
    const MappedMatrix& own = listed_.matrices[matrix];
    const auto keeps_state = [&](std::size_t type) {
        return noise_manager_of(problem_.config.of_type(type).analog.forward).keeps_state();
    };
    for (std::size_t type = 0; type < problem_.config.type_count(); ++type) {
        if (keeps_state(type)) {
            return 1;
        }
    }
    return problem_.task == Task::training || !may_be_copied(problem_.graph, own)
               ? 1
               : std::min(problem_.config.mapping.vectors_in_flight,
                          std::min(samples_, std::int64_t{1} << 20U) * own.vectors_per_sample);
}

std::int64_t Copier::blocks_of(const Recipe& recipe, std::size_t matrix) const {
    const MatrixRecipe& own = recipe.matrices[matrix];
    return own.type ? count_blocks(listed_.matrices[matrix].shape,
                                   problem_.config.of_type(*own.type), own.is_packed)
                    : 0;
}

double Copier::time_of(const Recipe& recipe, std::size_t matrix) const {
    const MappedMatrix& own = listed_.matrices[matrix];
    const std::size_t type = recipe.matrices[matrix].type.value_or(0);
    const BlockShape shape =
        largest_block(own.shape, problem_.config.of_type(type), recipe.matrices[matrix].is_packed);
    const TileGrade grade = grade_of(problem_.layer_of(own.users[0]), type, problem_.config);
    return (own.vectors_per_sample * problem_.costs.design_of(grade).tile.read_interval(shape))
        .value();
}

std::int64_t Copier::useful_copies(const Recipe& recipe, std::size_t matrix) const {
    const MappedMatrix& own = listed_.matrices[matrix];
    const MachineSpec& spec = problem_.costs.spec();
    const std::int64_t words =
        own.vectors_per_sample * own.shape.groups * std::max(own.shape.rows, own.shape.columns);
    const Seconds port =
        transfer_time(static_cast<double>(words) * static_cast<double>(spec.word_bits) / 8,
                      spec.local_buffer.bandwidth);
    // Twice as many, since retries and the home core's work slow each copy.
    const double fed = std::ceil(2 * time_of(recipe, matrix) / port.value());
    return std::min(most_copies(matrix), static_cast<std::int64_t>(std::clamp(fed, 1.0, 1e9)));
}

void Copier::fill(Recipe& recipe, const std::vector<std::int64_t>& budgets, CopyRule rule) const {
    for (MatrixRecipe& own : recipe.matrices) {
        own.copies = 1;
        own.starts_stage = false;
    }
    std::vector<std::int64_t> spare = tiles_needed(problem_, listed_, recipe);
    std::ranges::transform(budgets, spare, spare.begin(), std::minus<>());
    const auto gain_of = [&](std::size_t matrix) {
        const auto copies = static_cast<double>(recipe.matrices[matrix].copies);
        const double time = time_of(recipe, matrix) / copies;
        return rule == CopyRule::slowest
                   ? time
                   : time / (copies + 1) / static_cast<double>(blocks_of(recipe, matrix));
    };
    std::priority_queue<std::pair<double, std::size_t>> wishes;
    for (std::size_t matrix = 0; matrix < recipe.matrices.size(); ++matrix) {
        MatrixRecipe& own = recipe.matrices[matrix];
        if (own.type && spare[*own.type] >= 0) {
            wishes.emplace(gain_of(matrix), matrix);
        } else if (own.type && problem_.is_digital(*own.type) && !own.stays.value_or(false)) {
            // Each copy must be loaded, which takes a cycle for each row.
            const std::int64_t vectors = samples_ * listed_.matrices[matrix].vectors_per_sample;
            const std::int64_t rows = problem_.config.of_type(*own.type).hardware.tile_rows;
            own.copies =
                std::clamp<std::int64_t>(std::min(budgets[*own.type] / blocks_of(recipe, matrix) /
                                                      (rule == CopyRule::slowest ? 2 : 1),
                                                  vectors / rows),
                                         1, useful_copies(recipe, matrix));
        }
    }
    double held_up_at = 0;  // the time of the slowest layer that can get no more
    while (!wishes.empty() &&
           (rule == CopyRule::most_saved || 2 * wishes.top().first > held_up_at)) {
        const auto [gain, matrix] = wishes.top();
        wishes.pop();
        MatrixRecipe& own = recipe.matrices[matrix];
        std::int64_t& left = spare[own.type.value_or(0)];
        // A layer that shared a tile takes its own with its first copy.
        const std::int64_t tiles =
            blocks_of(recipe, matrix) * (own.shares && own.copies == 1 ? 2 : 1);
        if (own.copies >= useful_copies(recipe, matrix) || tiles > left) {
            held_up_at = std::max(held_up_at, gain);
            continue;
        }
        left -= tiles;
        ++own.copies;
        wishes.emplace(gain_of(matrix), matrix);
    }
}

bool Copier::fill_stages(Recipe& recipe, const std::vector<std::int64_t>& budgets,
                         double overhead) const {
    Recipe single = recipe;
    for (MatrixRecipe& own : single.matrices) {
        own.copies = 1;
    }
    const std::vector<std::int64_t> needed = tiles_needed(problem_, listed_, single);
    bool has_copies = false;
    for (std::size_t type = 0; type < needed.size(); ++type) {
        if (needed[type] <= budgets[type] || problem_.is_digital(type) ||
            !never_wears_out(problem_.config.of_type(type).hardware)) {
            continue;
        }
        std::vector<std::size_t> matrices;
        std::vector<StagedLayer> layers;
        std::int64_t tiles = budgets[type];
        for (std::size_t matrix = 0; matrix < recipe.matrices.size(); ++matrix) {
            const MatrixRecipe& own = recipe.matrices[matrix];
            if (own.type == type && own.stays.value_or(false)) {
                tiles -= own.copies * blocks_of(recipe, matrix);
            } else if (own.type == type) {
                matrices.push_back(matrix);
                layers.push_back({.time = time_of(recipe, matrix),
                                  .blocks = blocks_of(recipe, matrix),
                                  .most_copies = useful_copies(recipe, matrix)});
            }
        }
        plan_stages(layers, tiles, overhead);
        for (std::size_t index = 0; index < layers.size(); ++index) {
            recipe.matrices[matrices[index]].copies = layers[index].copies;
            recipe.matrices[matrices[index]].starts_stage = layers[index].starts_stage;
            has_copies |= layers[index].copies > 1;
        }
    }
    return has_copies;
}

}  // namespace crosstile
