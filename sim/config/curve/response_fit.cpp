#include "sim/config/curve/response_fit.h"

#include <algorithm>
#include <numeric>

#include "sim/config/curve/least_squares.h"

namespace crosstile {
namespace {

/// What a parameter must gain in deviance to be worth having.
constexpr double price_of_parameter = 4;
/// The same for step noise, which chance could otherwise make many times the step.
constexpr double price_of_lasting_noise = 5;

/// The step is a polynomial in the level, or a power or the exponential of one. With two terms
/// these are the usual device models: soft bounds, power laws and a logarithmic response.
struct Family {
    std::size_t terms;
    double power;  ///< 0 for the exponential.
};

struct Candidate {
    Family family;
    std::vector<double> parameters;  ///< The ceiling, then Chebyshev coefficients.
    NoiseMix mix;
    double score = 0;
};

/// Bounds the work on a long file, by leaving out ramps and averaging neighbouring readings.
std::vector<Readings> condensed(const std::vector<Readings>& ramps) {
    constexpr std::size_t most_readings = 4000;
    constexpr std::size_t most_of_a_ramp = 1200;
    std::vector<Readings> shorter;
    std::size_t total = 0;
    for (const Readings& ramp : ramps) {
        Readings& means = shorter.emplace_back();
        for (std::size_t first = 0; first < ramp.size();) {
            // The first pulses often have the largest steps.
            const std::size_t most = std::min(ramp.size() / most_of_a_ramp, first / 20) + 1;
            const std::size_t count = std::min(most, ramp.size() - first);
            Reading& mean = means.emplace_back(Reading{0, 0, 0});
            for (const std::size_t end = first + count; first < end; ++first) {
                mean.pulse += ramp[first].pulse / static_cast<double>(count);
                mean.level += ramp[first].level / static_cast<double>(count);
                mean.count += ramp[first].count;
            }
        }
        total += means.size();
    }
    std::vector<Readings> kept;
    for (std::size_t index = 0; index < shorter.size(); index += total / most_readings + 1) {
        kept.push_back(std::move(shorter[index]));
    }
    return kept;
}

class ResponseFitter {
public:
    ResponseFitter(const std::vector<Readings>& ramps, Stiffness stiffness)
        : ramps_(condensed(ramps)), is_stiff_(stiffness == Stiffness::stiff) {
        double pulses = 0;
        double rise = 0;
        for (const Readings& ramp : ramps_) {
            const auto [low, high] = std::minmax_element(
                ramp.begin(), ramp.end(),
                [](const Reading& a, const Reading& b) { return a.level < b.level; });
            low_ = std::min(low_, low->level);
            high_ = std::max(high_, high->level);
            rise += high->level - low->level;
            pulses += ramp.back().pulse - ramp.front().pulse;
            misses_ += ramp.size() - 1;
        }
        high_ = std::max(high_, low_ + 1e-6);
        mean_step_ = std::max(rise, 1e-6) / pulses;
    }

    [[nodiscard]] ResponseFit fit() const {
        const std::vector<Candidate> all = candidates();
        const Candidate& best = best_of(all);
        ResponseFit fit{response_of(best.family, best.parameters), best.mix};
        const double variance = filtered(fit.response, best.mix).variance();
        fit.read_noise = std::sqrt(variance * (1 - best.mix.lasting_share + best.mix.slow_share()));
        fit.step_noise = std::sqrt(variance * best.mix.step_share());
        fit.score = best.score;
        fit.response.steps.fill(0);
        std::array<double, Response::nodes> squares{};
        double total = 0;
        for (const Candidate& candidate : all) {
            const double weight = std::exp((best.score - candidate.score) / 2);
            const Response response = response_of(candidate.family, candidate.parameters);
            const std::vector<double> variances = step_variances(candidate);
            for (std::size_t node = 0; node < Response::nodes; ++node) {
                fit.response.steps[node] += weight * response.steps[node];
                squares[node] += weight * (std::pow(response.steps[node], 2) + variances[node]);
            }
            total += weight;
        }
        for (std::size_t node = 0; node < Response::nodes; ++node) {
            const double step = fit.response.steps[node] /= total;
            fit.step_errors[node] = std::sqrt(std::max(squares[node] / total - step * step, 0.0));
        }
        return fit;
    }

private:
    static const Candidate& best_of(const std::vector<Candidate>& all) {
        return *std::min_element(
            all.begin(), all.end(),
            [](const Candidate& a, const Candidate& b) { return a.score < b.score; });
    }

    [[nodiscard]] Response response_of(Family family, const std::vector<double>& parameters) const {
        Response response{low_, high_, {}, parameters[0]};
        for (std::size_t node = 0; node < Response::nodes; ++node) {
            const double place = 2.0 * static_cast<double>(node) / (Response::nodes - 1) - 1;
            double sum = 0;
            std::array<double, 2> chebyshev{place, 1};
            for (std::size_t term = 1; term < parameters.size(); ++term) {
                sum += parameters[term] * chebyshev[1];
                chebyshev = {chebyshev[1], 2 * place * chebyshev[1] - chebyshev[0]};
            }
            const double factor = family.power == 0 ? std::exp(sum)
                                  : family.power == 1
                                      ? 1 + sum
                                      : std::pow(std::max(1 + sum, 0.0), family.power);
            response.steps[node] = std::clamp(mean_step_ * factor, -1.0, 2.0);
        }
        return response;
    }

    [[nodiscard]] RampFilter filtered(const Response& response, const NoiseMix& mix) const {
        RampFilter filter(response, mix);
        for (const Readings& ramp : ramps_) {
            filter.add(ramp);
        }
        return filter;
    }

    [[nodiscard]] Residuals misses_of(const Candidate& candidate) const {
        return [this, family = candidate.family, mix = candidate.mix](
                   const std::vector<double>& parameters, std::vector<double>& residuals) {
            residuals = filtered(response_of(family, parameters), mix).misses();
            residuals.resize(std::max(residuals.size(), parameters.size()));
        };
    }

    [[nodiscard]] std::vector<double> step_variances(const Candidate& candidate) const {
        const Response response = response_of(candidate.family, candidate.parameters);
        const double noise = std::sqrt(filtered(response, candidate.mix).variance());
        return variances_of(
            [&](const std::vector<double>& parameters, std::vector<double>& steps) {
                steps.clear();
                for (const double step : response_of(candidate.family, parameters).steps) {
                    steps.push_back(noise * step);
                }
            },
            misses_of(candidate), candidate.parameters);
    }

    void fit_noise(Candidate& candidate) const {
        const Response response = response_of(candidate.family, candidate.parameters);
        candidate.mix = {};
        candidate.score = filtered(response, {}).deviance();
        if (is_stiff_) {
            return;
        }
        double best_odds = 0;
        const auto try_mix = [&](double odds, std::optional<double> memory) {
            const NoiseMix mix{1 / (1 + std::pow(10.0, -odds)), memory};
            const double score =
                filtered(response, mix).deviance() + price_of_lasting_noise * (memory ? 2.5 : 1);
            if (score < candidate.score) {
                candidate.mix = mix;
                candidate.score = score;
                best_odds = odds;
            }
        };
        for (const double odds : {-6, -5, -4, -3, -2, -1, 0, 1, 2, 6}) {
            try_mix(odds, {});
        }
        const auto refine = [&](double change) {
            const double centre = best_odds;
            try_mix(centre - change, candidate.mix.memory);
            try_mix(centre + change, candidate.mix.memory);
        };
        refine(0.5);
        if (candidate.mix.lasting_share > 0) {
            for (const double memory : {0.5, 0.8, 0.92}) {
                for (const double odds : {-1.2, -0.5, 0.2, 1.0}) {
                    try_mix(odds, memory);
                }
            }
            refine(0.25);
            refine(0.125);
        }
    }

    [[nodiscard]] Candidate fitted(Candidate candidate) const {
        candidate.parameters.resize(candidate.family.terms + 1, 0.0);
        for (int round = 0; round < 3; ++round) {
            const NoiseMix mix = candidate.mix;
            candidate.parameters = least_squares(misses_of(candidate), candidate.parameters);
            fit_noise(candidate);
            if (candidate.mix == mix) {
                break;
            }
        }
        // Few devices need more than two terms, so further ones cost double.
        const auto terms = static_cast<double>(candidate.family.terms);
        candidate.score += price_of_parameter * (terms + std::max(terms - 2, 0.0));
        return candidate;
    }

    /// A ceiling that no prediction reaches has no slope to follow, so each start is tried with a
    /// low one too, which is kept only if the ramps really end on a plateau.
    [[nodiscard]] Candidate fitted_from(Candidate start) const {
        start.parameters[0] = high_ + 1;
        const Candidate open = fitted(start);
        start.parameters[0] = plateau();
        Candidate capped = fitted(start);
        capped.score += price_of_parameter / 2;
        return capped.score < open.score ? capped : open;
    }

    [[nodiscard]] double plateau() const {
        double highest = low_;
        for (const Readings& ramp : ramps_) {
            const std::size_t count = ramp.size() / 10 + 1;
            double sum = 0;
            for (std::size_t index = ramp.size() - count; index < ramp.size(); ++index) {
                sum += ramp[index].level;
            }
            highest = std::max(highest, sum / static_cast<double>(count));
        }
        return highest;
    }

    [[nodiscard]] std::vector<Candidate> candidates() const {
        std::vector<Candidate> all{fitted_from({{1, 1}, {0}})};
        const double simplest = all[0].score;
        for (const double power : {1.0, 0.0, 2.0, 0.5}) {
            Candidate last{{1, power}, {0}};
            double best = simplest;
            const std::size_t most = !is_stiff_ && (power == 1 || power == 0) ? 9 : 2;
            // An S-shaped ramp gains nothing from a second term and much from a third.
            for (int in_vain = 0; in_vain < 2 && last.family.terms < std::min(most, misses_ / 2);) {
                ++last.family.terms;
                last = all.emplace_back(fitted_from(last));
                in_vain = last.score < best ? 0 : in_vain + 1;
                best = std::min(best, last.score);
            }
        }
        return all;
    }

    std::vector<Readings> ramps_;
    bool is_stiff_;
    double low_ = HUGE_VAL;
    double high_ = -HUGE_VAL;
    double mean_step_ = 0;
    std::size_t misses_ = 0;
};

}  // namespace

ResponseFit fit_response(const std::vector<Readings>& ramps, Stiffness stiffness) {
    return ResponseFitter(ramps, stiffness).fit();
}

}  // namespace crosstile
