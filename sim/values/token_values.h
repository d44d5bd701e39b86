#pragma once

#include "sim/compile/routing.h"
#include "sim/io/npy.h"
#include "sim/report/run_report.h"
#include "sim/values/program_values.h"

namespace crosstile {

/// The ids that the graph's input takes, which are below this. Throws InputError unless the graph
/// has one input, a token's id, and one output, a logit for each id.
std::int64_t vocabulary_of(const Graph& graph);

/// Computes the values of a language model's sequences, with no timed machine.
class TokenValues {
public:
    /// What one pass over the sequences takes.
    struct Request {
        std::int64_t sequences = 1;  ///< The first so many.
        Generation generation;
        std::int64_t first_step = 0;  ///< Which keys its noise.
        bool keeps_logits = false;
        bool measures_errors = false;
        std::function<void()> on_prefill_done;
        std::function<void(double share)> on_progress;
    };
    struct Result {
        Routing routing;
        Score score;                                       ///< If it scores the prompt.
        std::vector<std::vector<std::int64_t>> generated;  ///< Otherwise; by sequence.
        FloatArray logits;                                 ///< [sequences, tokens, vocabulary]
        std::vector<ProgramValues::Error> errors;          ///< By layer.
    };
    using Prompts = std::function<std::int64_t(const Token& token)>;

    /// `prompts` gives the id at each position of the prompt, or at position 0 if there is none.
    TokenValues(const Target& target, const Program& program, NetworkState& state,
                std::uint64_t seed, Prompts prompts);

    Result evaluate(const Request& request);

private:
    struct Sums {
        double tokens = 0;
        double loss = 0;
        double right = 0;
    };

    /// Takes those positions of each sequence, one sequence after another.
    void run(const Request& request, Range positions, Result& result);
    void watch_choices(const std::function<Token(std::int64_t)>& token_of, Routing& routing);
    void take_logits(const Request& request, const Token& token, const float* logits,
                     Result& result);

    const Target& target_;
    const TokenModel& model_;
    NetworkState& state_;
    ProgramValues values_;
    Prompts prompts_;
    std::int64_t vocabulary_;
    Sums sums_;
};

}  // namespace crosstile
