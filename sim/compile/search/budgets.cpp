#include "sim/compile/search/budgets.h"

#include <algorithm>
#include <bit>

#include "sim/io/limits.h"

namespace crosstile {
namespace {

constexpr std::int64_t counts_by_ones = 64;
/// More than any search has the time for.
constexpr std::size_t most_parts = 4096;

std::int64_t next_rung(std::int64_t count) {
    const auto power = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count)));
    return count + std::max<std::int64_t>(power / 8, 1);
}

/// Up to `most`, largest first. Below `least`, where each tile saves stages, `most` is one of them.
std::vector<std::int64_t> counts_up_to(std::int64_t most, std::int64_t least, Rungs rungs) {
    most = std::min(most, limits::tiles);
    std::vector<std::int64_t> counts;
    for (std::int64_t count = 1; rungs == Rungs::ladder && count < std::min(least, most);
         count = count < counts_by_ones ? count + 1 : next_rung(count)) {
        counts.push_back(count);
    }
    if (most < least) {
        counts.push_back(most);
    }
    for (std::int64_t spare = 0;
         least + spare <= most && (rungs == Rungs::ladder || spare <= counts_by_ones);
         spare = rungs == Rungs::ladder ? next_rung(spare) : spare + 1) {
        counts.push_back(least + spare);
    }
    std::ranges::reverse(counts);
    return counts;
}

/// Where the count of chips or of their tiles follows the mapping, only the total is given.
std::vector<Budget> totals_within(const MappingProblem& problem, const MachinePart& whole,
                                  std::int64_t least) {
    if (!problem.config.tile_types.empty()) {
        return {{tiles_by_type(whole)}};
    }
    const std::int64_t most = tiles_by_type(whole)[0];
    std::vector<Budget> budgets;
    for (const std::int64_t tiles : counts_up_to(most, least, Rungs::ladder)) {
        if (tiles >= std::min(least, most)) {
            budgets.push_back({.tiles = {tiles}, .sizes_chip = problem.config.mapping.chips == 1});
        }
    }
    return budgets;
}

class PartLister {
public:
    PartLister(const MappingProblem& problem, const MachinePart& whole,
               const std::vector<std::int64_t>& needed, Rungs rungs)
        : problem_(problem), whole_(whole), needed_(needed), rungs_(rungs) {}

    std::vector<Budget> list() {
        const std::vector<std::int64_t> all_chips = chip_counts();
        for (const std::int64_t chips : all_chips) {
            add_parts_of(chips, most_parts / all_chips.size());
        }
        std::ranges::stable_sort(parts_, {}, [this](const Part& part) {
            const std::int64_t tiles = part.size.chips * part.size.tiles_per_chip();
            return std::pair{part.is_minor, rungs_ == Rungs::ladder ? -tiles : tiles};
        });
        std::vector<Budget> budgets;
        budgets.reserve(parts_.size());
        for (const Part& part : parts_) {
            budgets.push_back({tiles_by_type(part.size), part.size});
        }
        return budgets;
    }

private:
    struct Part {
        MachinePart size;
        /// Whether it has fewer tiles of a further type, or both fewer chips and smaller ones.
        /// These are many, so they come last.
        bool is_minor = false;
    };

    /// Rising. A type whose count is `auto` is shared out among all chips, so it needs them all.
    [[nodiscard]] std::vector<std::int64_t> chip_counts() const {
        bool needs_all = false;
        for (std::size_t type = 0; type < needed_.size(); ++type) {
            needs_all |= !problem_.count_of(type) && needed_[type] > 0;
        }
        std::vector<std::int64_t> counts;
        for (std::int64_t chips = 1; !needs_all && chips < whole_.chips; chips = next_rung(chips)) {
            counts.push_back(chips);
        }
        counts.push_back(whole_.chips);
        return counts;
    }

    [[nodiscard]] std::vector<std::int64_t> counts_of(std::size_t type, std::int64_t chips) const {
        if (!problem_.count_of(type)) {
            return {whole_.tiles[type]};
        }
        return counts_up_to(whole_.tiles[type], ceil_div(needed_[type], chips), rungs_);
    }

    /// Each count of each type with each of the others', up to about `most` of them.
    void add_parts_of(std::int64_t chips, std::size_t most) {
        std::vector<Part> parts{{.size = {.chips = chips}}};
        for (std::size_t type = 0; type < needed_.size(); ++type) {
            const std::vector<std::int64_t> counts = counts_of(type, chips);
            const std::vector<Part> before = std::exchange(parts, {});
            for (std::size_t rung = 0; rung < counts.size() && (type == 0 || parts.size() < most);
                 ++rung) {
                for (Part part : before) {
                    part.size.tiles.push_back(counts[rung]);
                    part.is_minor |= rung > 0 && (type > 0 || chips < whole_.chips);
                    parts.push_back(std::move(part));
                }
            }
        }
        parts_.insert(parts_.end(), parts.begin(), parts.end());
    }

    const MappingProblem& problem_;
    const MachinePart& whole_;
    const std::vector<std::int64_t>& needed_;
    Rungs rungs_;
    std::vector<Part> parts_;
};

}  // namespace

Recipe Budget::applied_to(Recipe recipe) const {
    recipe.part = part;
    recipe.least_tiles = sizes_chip ? tiles[0] : 0;
    return recipe;
}

std::vector<Budget> list_budgets(const MappingProblem& problem, const MachinePart& whole,
                                 const std::vector<std::int64_t>& needed, Rungs rungs) {
    bool has_a_count = false;
    for (std::size_t type = 0; type < needed.size(); ++type) {
        has_a_count |= problem.count_of(type).has_value();
    }
    if (has_a_count && (problem.config.mapping.chips || whole.chips == 1)) {
        return PartLister(problem, whole, needed, rungs).list();
    }
    return rungs == Rungs::ladder ? totals_within(problem, whole, needed[0])
                                  : std::vector<Budget>();
}

std::vector<std::int64_t> tiles_by_type(const MachinePart& part) {
    std::vector<std::int64_t> tiles = part.tiles;
    for (std::int64_t& count : tiles) {
        count *= part.chips;
    }
    return tiles;
}

}  // namespace crosstile
