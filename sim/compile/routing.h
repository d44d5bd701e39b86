#pragma once

#include <span>
#include <vector>

#include "sim/network/graph/token_model.h"

namespace crosstile {

/// The experts that each token of a run takes.
class Routing {
public:
    /// With no expert chosen yet.
    Routing(const TokenModel& model, std::int64_t sequences);

    void choose(const Token& token, const Expert& expert) {
        table_[index_of(token, expert)] = true;
    }
    [[nodiscard]] bool is_chosen(const Token& token, const Expert& expert) const {
        return table_[index_of(token, expert)];
    }
    /// By mixture, then by expert: the share of the tokens that take it.
    [[nodiscard]] std::vector<std::vector<double>> shares() const;

private:
    [[nodiscard]] std::size_t index_of(const Token& token, const Expert& expert) const {
        return static_cast<std::size_t>((first_expert_[expert.mixture] + expert.number) * tokens_ +
                                        (token.position - past_) * sequences_ + token.sequence);
    }

    std::int64_t past_;
    std::int64_t sequences_;
    std::int64_t tokens_;
    std::vector<std::int64_t> first_expert_{0};  ///< By mixture, and then the count of all.
    std::vector<bool> table_;
};

/// Shares that fall as 1 / (number + 1)^skew, are at most 1, and add up to the experts chosen.
std::vector<double> skewed_shares(const Mixture& mixture, double skew);

/// Each token draws on its own. `shares` are as Routing::shares gives them.
Routing draw_routing(const TokenModel& model, std::int64_t sequences,
                     std::span<const std::vector<double>> shares, std::uint64_t seed);

}  // namespace crosstile
