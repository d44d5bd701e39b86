#include <fmt/format.h>

#include <unordered_map>

#include "sim/compile/recipe.h"
#include "sim/compile/tile_room.h"
#include "sim/compile/token_program.h"
#include "sim/io/text.h"

// Checks the tiles that a mapping names, and notes what follows from them.

namespace crosstile {
namespace {

class TileChecker {
public:
    TileChecker(const MappingProblem& problem, Mapping& mapping)
        : problem_(problem), mapping_(mapping) {}

    void check(const MappedMatrix& matrix) {
        if (std::ssize(matrix.placement) != matrix.tiles()) {
            refuse(matrix, fmt::format("names {} tiles, for {} blocks", matrix.placement.size(),
                                       matrix.tiles()));
        }
        check_rules(matrix);
        std::int64_t stage = stage_;
        const auto at_once =
            static_cast<std::size_t>(matrix.replicas * matrix.blocks_of_fold(0).size());
        for (std::size_t index = 0; index < at_once; ++index) {
            const Holder& holder =
                take(matrix, matrix.placement[index], matrix.blocks[index % matrix.blocks.size()]);
            stage = std::max(stage, holder.next_stage);
        }
        if (matrix.stays) {
            return;
        }
        stage_ = stage + matrix.folds() - 1;
        for (std::size_t index = 0; index < at_once; ++index) {
            holders_.at(matrix.placement[index]).next_stage = stage_ + 1;
        }
    }

    [[nodiscard]] std::int64_t stages() const { return stage_ + 1; }

private:
    struct Holder {
        const MappedMatrix* matrix;
        TileRoom room;
        std::int64_t next_stage = 0;
    };

    [[nodiscard]] std::string name_of(const MappedMatrix& matrix) const {
        return in_quotes(problem_.layer_of(matrix.users[0]).name);
    }
    [[noreturn]] void refuse(const MappedMatrix& matrix, const std::string& why) const {
        throw InputError(matrix.origin,
                         fmt::format("the mapping of layer {} {}", name_of(matrix), why));
    }

    void check_rules(const MappedMatrix& matrix) const {
        const bool trains = problem_.task == Task::training;
        if (matrix.replicas > 1 && trains) {
            refuse(matrix, "has copies, which would drift apart in training");
        }
        if (matrix.replicas > 1 && !may_be_copied(problem_.graph, matrix)) {
            refuse(matrix, "has copies, but its vectors depend on their order");
        }
        if (!matrix.stays && trains && !problem_.is_digital(matrix.grade.type)) {
            refuse(matrix, "does not stay, but training on analog tiles cannot run in stages");
        }
        if (!matrix.stays && !problem_.config.mapping.stages) {
            refuse(matrix, "does not stay, but mapping.stages is off");
        }
    }

    const Holder& take(const MappedMatrix& matrix, std::int64_t tile, const Block& block) {
        const std::int64_t tiles = mapping_.plan.chips * mapping_.plan.tiles_per_chip;
        if (tile < 0 || tile >= tiles) {
            refuse(matrix, fmt::format("names tile {}, but the machine has {}", tile, tiles));
        }
        if (const std::size_t type = mapping_.layout.type_of(tile); type != matrix.grade.type) {
            refuse(matrix, fmt::format("names tile {}, which is of the type {}", tile,
                                       problem_.config.type_names()[type]));
        }
        const Hardware& keys = problem_.config.of_type(matrix.grade.type).hardware;
        const auto [entry, is_new] = holders_.try_emplace(
            tile, Holder{&matrix, TileRoom(keys.tile_rows, keys.tile_columns)});
        Holder& holder = entry->second;
        const MappedMatrix& other = *std::exchange(holder.matrix, &matrix);
        const auto refuse_holder = [&](const char* why) {
            refuse(matrix, fmt::format("overfills tile {}, which holds a block of {}{}", tile,
                                       name_of(other), why));
        };
        if (!is_new && &other == &matrix) {
            refuse_holder(" already");
        }
        if (other.stays != matrix.stays) {
            refuse_holder("; either both stay or both take turns");
        }
        if (matrix.stays && !holder.room.take(block.shape)) {
            refuse_holder(" and has no room beside it");
        }
        if (!is_new && matrix.stays && problem_.task == Task::training) {
            refuse_holder("; training on shared tiles is not modelled");
        }
        if (matrix.grade.dac_bits || matrix.grade.adc_bits) {
            mapping_.layout.own_converters[tile].insert(matrix.grade);
        }
        return holder;
    }

    const MappingProblem& problem_;
    Mapping& mapping_;
    std::unordered_map<std::int64_t, Holder> holders_;
    std::int64_t stage_ = 0;
};

/// A layer's events are priced by one design.
void note_grades(const MappingProblem& problem, Mapping& mapping) {
    std::vector<std::optional<TileGrade>> grades(problem.graph.layers.size());
    for (const MappedMatrix& matrix : mapping.matrices) {
        for (const NodeId user : matrix.is_on_tiles() ? matrix.users : std::vector<NodeId>()) {
            std::optional<TileGrade>& grade = grades[problem.graph.nodes[user].layer];
            if (grade.value_or(matrix.grade) != matrix.grade) {
                throw InputError(matrix.origin,
                                 fmt::format("the matrices of layer {} are on two types of tile",
                                             in_quotes(problem.layer_of(user).name)));
            }
            grade = matrix.grade;
        }
    }
    for (const Node& node : problem.graph.nodes) {
        if (const auto type =
                node.op->cache() ? attention_tile_type(problem.config) : std::nullopt) {
            grades[node.layer] = TileGrade{*type};
        }
    }
    mapping.layout.grade_by_layer.resize(grades.size());
    std::ranges::transform(grades, mapping.layout.grade_by_layer.begin(),
                           [](const auto& grade) { return grade.value_or(TileGrade()); });
}

}  // namespace

void check_tiles(const MappingProblem& problem, Mapping& mapping) {
    mapping.layout.own_converters.clear();
    TileChecker checker(problem, mapping);
    for (const MappedMatrix& matrix : mapping.matrices) {
        if (matrix.is_on_tiles()) {
            checker.check(matrix);
        }
    }
    mapping.stages = checker.stages();
    note_grades(problem, mapping);
}

}  // namespace crosstile
