#pragma once

#include "sim/compile/recipe.h"

namespace crosstile {

enum class CopyRule : std::uint8_t {
    slowest,    ///< For a pipeline, whose slowest layer sets the rate.
    most_saved  ///< For layers that wait for each other, whose times add up.
};

/// Hands out spare tiles as copies.
class Copier {
public:
    /// `samples` is the most that can be under way at once.
    Copier(const MappingProblem& problem, std::int64_t samples);

    /// Sets every matrix's copies so that its type has at most `budgets` tiles. A layer gets none
    /// past the point at which one buffer's port can no longer feed them. Where a type's matrices
    /// take turns, only digital tiles get copies here.
    void fill(Recipe& recipe, const std::vector<std::int64_t>& budgets, CopyRule rule) const;
    /// Where analog tiles that do not wear out take turns, ends the stages and copies their layers
    /// so that the stages' times add up to the least. Each stage is taken to cost `overhead`
    /// besides, as a share of all layers' time. Returns whether any layer got a copy.
    bool fill_stages(Recipe& recipe, const std::vector<std::int64_t>& budgets,
                     double overhead) const;
    [[nodiscard]] std::int64_t most_copies(std::size_t matrix) const;
    [[nodiscard]] std::int64_t blocks_of(const Recipe& recipe, std::size_t matrix) const;
    [[nodiscard]] const Mapping& listed() const { return listed_; }

private:
    /// Of one sample on one copy, in seconds.
    [[nodiscard]] double time_of(const Recipe& recipe, std::size_t matrix) const;
    [[nodiscard]] std::int64_t useful_copies(const Recipe& recipe, std::size_t matrix) const;

    const MappingProblem& problem_;
    Mapping listed_;
    std::int64_t samples_;
};

}  // namespace crosstile
