#include "sim/compile/routing.h"

#include <cmath>
#include <numeric>

#include "models/analog/random.h"

namespace crosstile {
namespace {

// Lays the shares end to end in a random order, and takes those that a comb of spacing 1 hits.
// That chooses each expert with its own share, and always the same number of them.
void draw_experts(const Mixture& mixture, const std::vector<double>& shares, const RandomKey& key,
                  std::vector<std::int64_t>& chosen) {
    std::vector<std::int64_t> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t left = order.size(); left > 1; --left) {
        std::swap(order[left - 1], order[key.bits(static_cast<std::int64_t>(left)) % left]);
    }
    chosen.clear();
    double tooth = key.uniform(0);
    for (std::int64_t place = 0; std::ssize(chosen) < mixture.chosen; ++place) {
        const std::int64_t expert = order[static_cast<std::size_t>(place)];
        tooth -= shares[static_cast<std::size_t>(expert)];
        const bool is_last_chance = mixture.experts - place == mixture.chosen - std::ssize(chosen);
        if (tooth < 0 || is_last_chance) {
            chosen.push_back(expert);
            tooth += 1;
        }
    }
}

}  // namespace

Routing::Routing(const TokenModel& model, std::int64_t sequences)
    : past_(model.generation.past),
      sequences_(sequences),
      tokens_(sequences * (model.generation.length() - past_)) {
    for (const Mixture& mixture : model.mixtures) {
        first_expert_.push_back(first_expert_.back() + mixture.experts);
    }
    table_.resize(static_cast<std::size_t>(first_expert_.back() * tokens_));
}

std::vector<std::vector<double>> Routing::shares() const {
    std::vector<std::vector<double>> all(first_expert_.size() - 1);
    for (std::size_t mixture = 0; mixture < all.size(); ++mixture) {
        for (std::int64_t row = first_expert_[mixture]; row < first_expert_[mixture + 1]; ++row) {
            const auto first = table_.begin() + row * tokens_;
            all[mixture].push_back(static_cast<double>(std::count(first, first + tokens_, true)) /
                                   static_cast<double>(tokens_));
        }
    }
    return all;
}

std::vector<double> skewed_shares(const Mixture& mixture, double skew) {
    std::vector<double> shares(static_cast<std::size_t>(mixture.experts), 1.0);
    // The first experts may be so popular that every token takes them.
    for (std::int64_t certain = 0; certain < mixture.chosen; ++certain) {
        const auto rest = std::span(shares).subspan(static_cast<std::size_t>(certain));
        for (std::size_t index = 0; index < rest.size(); ++index) {
            rest[index] =
                std::pow(1 + static_cast<double>(index) / static_cast<double>(certain + 1), -skew);
        }
        const double scale = static_cast<double>(mixture.chosen - certain) /
                             std::accumulate(rest.begin(), rest.end(), 0.0);
        if (scale <= 1) {
            std::ranges::for_each(rest, [scale](double& share) { share *= scale; });
            break;
        }
    }
    return shares;
}

Routing draw_routing(const TokenModel& model, std::int64_t sequences,
                     std::span<const std::vector<double>> shares, std::uint64_t seed) {
    constexpr int purpose = -11;
    Routing routing(model, sequences);
    std::vector<std::int64_t> chosen;
    const Generation& generation = model.generation;
    for (std::size_t mixture = 0; mixture < shares.size(); ++mixture) {
        for (std::int64_t sequence = 0; sequence < sequences; ++sequence) {
            for (std::int64_t position = generation.past; position < generation.length();
                 ++position) {
                draw_experts(model.mixtures[mixture], shares[mixture],
                             RandomKey(seed).with(purpose, mixture, sequence, position), chosen);
                for (const std::int64_t number : chosen) {
                    routing.choose({sequence, position}, {mixture, number});
                }
            }
        }
    }
    return routing;
}

}  // namespace crosstile
