#include "sim/run/programmings.h"

#include <fmt/format.h>

#include <cmath>

namespace crosstile {
namespace {

/// Counting down from here keeps clear of the passes of training, of drift and of calibration.
constexpr std::int64_t first_own_pass = -16;

/// Leaves both empty if the scores lack that measure.
void average_scores(const std::vector<Score>& scores, std::optional<double> Score::*measure,
                    std::optional<double>& mean, std::optional<double>& deviation) {
    if (!(scores.front().*measure)) {
        return;
    }
    const auto count = static_cast<double>(scores.size());
    // Offsets from the first, so that equal scores have no spread at all.
    const double first = (scores.front().*measure).value_or(0);
    double offset = 0;
    for (const Score& score : scores) {
        offset += ((score.*measure).value_or(0) - first) / count;
    }
    double squares = 0;
    for (const Score& score : scores) {
        squares += std::pow((score.*measure).value_or(0) - first - offset, 2);
    }
    mean = first + offset;
    deviation = std::sqrt(squares / std::max(count - 1, 1.0));
}

Score mean_score(const std::vector<Score>& scores) {
    Score mean;
    average_scores(scores, &Score::accuracy, mean.accuracy, mean.accuracy_std);
    average_scores(scores, &Score::loss, mean.loss, mean.loss_std);
    std::optional<double> unreported;
    average_scores(scores, &Score::perplexity, mean.perplexity, unreported);
    return mean;
}

void program_tiles_again(NetworkState& state, std::int64_t programming) {
    for (NetworkState::Matrix& matrix : state.matrices) {
        for (AnalogTile& tile : matrix.tiles) {
            tile.program_again(programming);
        }
    }
}

}  // namespace

DriftPoint age_tiles(Runner& runner, double seconds) {
    const Account account = runner.age(seconds);
    return {Seconds(seconds), {}, runner.bill(account).energy.sum(), account.elapsed};
}

void add_drift_after_training(RunReport& report, Runner& runner, const TestPass& test) {
    for (const double seconds : runner.target().config.drift_times) {
        DriftPoint point = age_tiles(runner, seconds);
        point.test = test(first_own_pass - std::ssize(report.drift));
        report.drift.push_back(point);
    }
    report.score = report.drift.front().test;
}

void add_programmings(RunReport& report, Runner& runner, std::int64_t count, const TestPass& test) {
    report.programmings = count;
    if (!report.score.accuracy && !report.score.loss) {
        report.warnings.emplace_back(
            report.generation
                ? "--programmings: no effect without a perplexity, which --generate leaves out"
                : "--programmings: no effect without a labelled test set");
        return;
    }
    const bool drifts = !report.drift.empty();
    std::vector<std::vector<Score>> scores;  // by time
    for (const DriftPoint& point : report.drift) {
        scores.push_back({point.test});
    }
    if (!drifts) {
        scores.push_back({report.score});
    }
    NetworkState& state = *runner.state();
    std::int64_t pass = first_own_pass - std::ssize(scores);
    for (std::int64_t programming = 1; programming < count; ++programming) {
        program_tiles_again(state, programming);
        for (std::size_t time = 0; time < scores.size(); ++time) {
            if (drifts) {
                state.age(report.drift[time].age.value());
            }
            scores[time].push_back(test(pass--));
        }
    }
    for (std::size_t time = 0; time < report.drift.size(); ++time) {
        report.drift[time].test = mean_score(scores[time]);
    }
    report.score = mean_score(scores[0]);
    report.assumptions.push_back(fmt::format(
        "Accuracy and loss are means over {} programmings, with their standard deviations. All "
        "else is the first one's.",
        count));
    if (!drifts) {
        report.warnings.emplace_back(
            "--programmings: this device has no model of programming, so the tests differ only in "
            "the noise of their reads; vary --seed for other devices");
    }
}

}  // namespace crosstile
