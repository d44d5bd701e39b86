#include "sim/compile/search/copies.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>

namespace crosstile {

std::vector<std::int64_t> budget_ladder(std::int64_t least, std::int64_t most) {
    const auto next = [](std::int64_t count) {
        return count +
               std::max<std::int64_t>(
                   static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count)) / 8),
                   1);
    };
    std::vector<std::int64_t> ladder;
    for (std::int64_t tiles = 1; tiles < least && tiles <= most; tiles = next(tiles)) {
        ladder.push_back(tiles);
    }
    for (std::int64_t spare = 0; least + spare <= most; spare = next(spare)) {
        ladder.push_back(least + spare);
    }
    std::ranges::reverse(ladder);
    return ladder;
}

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

}  // namespace crosstile
