#include "models/analog/built_in.h"
#include "models/analog/converters.h"
#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "models/analog/pulse_train.h"

namespace crosstile {
namespace {

/// Takes the whole steps out of `sums`.
CROSSTILE_DISPATCH void take_steps(float* sums, float step, float* steps, std::int64_t count) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        steps[index] = std::trunc(sums[index] / step);
        sums[index] -= steps[index] * step;
    }
}

/// Outer products add up in a digital matrix, and only whole device steps are written.
class MixedPrecision : public Optimizer {
public:
    explicit MixedPrecision(const TrainedGroup& group)
        : group_(group),
          options_(group.parameters.optimizer),
          sums_(static_cast<std::size_t>(group.columns() * padded(group.rows())), 0.0F) {}

    void update(const float* x, const float* d, const UpdateContext& context,
                UpdateActivity& /*activity*/) override {
        x = binned(x, group_.rows(), options_.n_x_bins, options_.stoc_round_x, context.key.with(0),
                   x_);
        d = binned(d, group_.columns(), options_.n_d_bins, options_.stoc_round_d,
                   context.key.with(1), d_);
        for (std::int64_t output = 0; output < group_.columns(); ++output) {
            if (d[output] != 0) {
                add_multiple(static_cast<float>(context.learning_rate) * d[output], x,
                             sums_of(output), group_.rows());
            }
        }
    }

    void end_step(std::int64_t step, RandomKey key, UpdateActivity& activity) override {
        const double granularity = group_.weights.granularity();
        const float one = 1;
        x_.resize(static_cast<std::size_t>(group_.rows()));
        for (std::int64_t left = outputs_due(options_, step, group_.columns()); left > 0; --left) {
            take_steps(sums_of(next_output_), static_cast<float>(granularity), x_.data(),
                       group_.rows());
            activity.transfer_writes.push_back(pulsed_update(
                group_.weights, group_.parameters.update,
                {x_.data(), group_.first_input, group_.rows()}, {&one, next_output_, 1},
                granularity * options_.transfer_lr, key.with(next_output_)));
            next_output_ = (next_output_ + 1) % group_.columns();
        }
    }

    void keep(Archive& archive) override { archive(sums_, next_output_); }

private:
    float* sums_of(std::int64_t output) { return sums_.data() + output * padded(group_.rows()); }

    /// `bins` levels spread over plus and minus the vector's peak.
    const float* binned(const float* values, std::int64_t count, std::int64_t bins,
                        bool is_stochastic, RandomKey key, std::vector<float>& into) {
        const std::int64_t levels_a_side = bins / 2;
        const float step =
            levels_a_side > 0 ? peak_of(values, count) / static_cast<float>(levels_a_side) : 0.0F;
        if (!(step > 0)) {
            return values;
        }
        into.assign(values, values + count);
        dither_.resize(into.size());
        fill_uniform(key, dither_.data(), count);
        round_to_steps(into.data(), count, step, is_stochastic ? dither_.data() : nullptr);
        return into.data();
    }

    TrainedGroup group_;
    const OptimizerParameters& options_;
    Floats sums_;  ///< Chi, by output.
    std::int64_t next_output_ = 0;
    std::vector<float> x_;
    std::vector<float> d_;
    std::vector<float> dither_;
};

class MixedPrecisionModel : public OptimizerModel {
public:
    MixedPrecisionModel()
        : OptimizerModel({.accumulates_digitally = true,
                          .digital_matrices = 1,
                          .ops_per_element = 1,
                          .words_read = 1,
                          .words_written = 1}) {}

    void add_keys(KeyList& keys, OptimizerParameters& optimizer) override {
        add_transfer_keys(keys, optimizer);
        keys.add("n_rows_per_transfer", optimizer.n_rows_per_transfer)
            .range(-1, 65536)
            .doc("Number of outputs whose weights one transfer writes; -1 is all. Unit: outputs.");
        keys.add("n_x_bins", optimizer.n_x_bins)
            .functional_mode_only()
            .doc(
                "The inputs of the digital outer product are rounded to this many levels; 0 is "
                "exact. Unit: levels.");
        keys.add("n_d_bins", optimizer.n_d_bins)
            .functional_mode_only()
            .doc(
                "The gradients of the digital outer product are rounded to this many levels; 0 is "
                "exact. Unit: levels.");
        keys.add("stoc_round_x", optimizer.stoc_round_x)
            .functional_mode_only()
            .doc("Whether `n_x_bins` rounds stochastically.");
        keys.add("stoc_round_d", optimizer.stoc_round_d)
            .functional_mode_only()
            .doc("Whether `n_d_bins` rounds stochastically.");
    }
    void check(const OptimizerParameters& optimizer) const override {
        if (optimizer.n_x_bins == 1 || optimizer.n_d_bins == 1) {
            throw KeyError(optimizer.n_x_bins == 1 ? "n_x_bins" : "n_d_bins",
                           "expected 0, or at least 2");
        }
    }
    [[nodiscard]] std::unique_ptr<Optimizer> make(const TrainedGroup& group) const override {
        return std::make_unique<MixedPrecision>(group);
    }
    [[nodiscard]] std::string assumed_rates() const override {
        return "retry_rate=0 crossbar_load=0.023 backward_crossbar_load=0.011 "
               "transfer_train_length=0.59 transfer_pulse_density=0.013";
    }
};

}  // namespace

void add_mixed_precision(Kinds<OptimizerModel>& kinds) {
    kinds.add<MixedPrecisionModel>("mixed_precision");
}

}  // namespace crosstile
