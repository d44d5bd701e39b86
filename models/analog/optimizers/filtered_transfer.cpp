#include "models/analog/optimizers/filtered_transfer.h"

#include <algorithm>

#include "models/analog/product.h"

namespace crosstile {
namespace {

/// A digital matrix sums the lines that were read, and a weight is pulsed when its sum reaches 1.
class FilteredTransfer : public TikiTaka {
public:
    /// With `has_reference`, each line is measured against its mean in the period before.
    FilteredTransfer(const TrainedGroup& trained, bool has_reference)
        : TikiTaka(trained),
          rows_(static_cast<std::size_t>(trained.rows())),
          columns_(static_cast<std::size_t>(trained.columns())),
          flip_period_(
              options().in_chop_prob > 0
                  ? std::max<std::int64_t>(
                        std::llround(std::min(std::ceil(1 / options().in_chop_prob - 1e-9), 1e15)),
                        2)
                  : 0),
          input_signs_(rows_, 1.0F),
          output_signs_(columns_, 1.0F),
          filter_(rows_ * columns_, 0.0F),
          means_(has_reference ? filter_.size() : 0, 0.0F),
          past_means_(means_),
          x_(rows_),
          d_(columns_) {}

    void keep(Archive& archive) override {
        TikiTaka::keep(archive);
        archive(input_signs_, output_signs_, filter_, means_, past_means_, x_size_, d_size_,
                fast_rate_);
    }

private:
    static void chop(const float* values, const std::vector<float>& signs,
                     std::vector<float>& chopped) {
#pragma omp simd
        for (std::size_t index = 0; index < signs.size(); ++index) {
            chopped[index] = values[index] * signs[index];
        }
    }

    PulseActivity update_fast_array(const float* x, const float* d,
                                    const UpdateContext& context) override {
        fast_rate_ = fast_rate(context.learning_rate);
        if (options().auto_scale) {
            const double pace =
                (1 - options().auto_momentum) / static_cast<double>(context.vectors_per_step);
            const auto follow = [pace](double& mean, double peak) {
                mean += peak > 0 ? (mean > 0 ? pace : 1.0) * (peak - mean) : 0.0;
            };
            follow(x_size_, peak_of(x, group().rows()));
            follow(d_size_, peak_of(d, group().columns()));
            if (x_size_ * d_size_ > 0) {
                fast_rate_ *= static_cast<double>(group().parameters.update.desired_bl) *
                              group().fast->granularity() / (x_size_ * d_size_);
            }
        }
        chop(x, input_signs_, x_);
        chop(d, output_signs_, d_);
        return pulse_fast_array(x_.data(), d_.data(), fast_rate_, context.key);
    }

    [[nodiscard]] double filter_gain(double rate) const {
        const double fast_step = group().fast->granularity();
        double threshold = fast_step * options().buffer_granularity;
        if (options().auto_granularity > 0) {
            threshold *= options().auto_granularity /
                         (static_cast<double>(rows_) * options().transfer_every);
        }
        if (options().correct_gradient_magnitudes) {
            threshold *= fast_rate_ * group().weights.granularity() / fast_step;
        }
        return threshold > 0 ? rate / threshold : 0.0;
    }

    PulseActivity write_line(const float* line, double rate, RandomKey key) override {
        const auto input = static_cast<std::size_t>(row());
        float* sums = &filter_[input * columns_];
        std::copy_n(line, columns_, d_.begin());
        if (!means_.empty()) {
            subtract_reference(input * columns_);
        }
        const float gain = static_cast<float>(filter_gain(rate)) * input_signs_[input];
#pragma omp simd
        for (std::size_t column = 0; column < columns_; ++column) {
            sums[column] += gain * output_signs_[column] * d_[column];
        }
        const PulseActivity activity =
            peak_of(sums, group().columns()) >= 1 ? fire(sums, key) : PulseActivity();
        flip_signs(input, key);
        return activity;
    }

    /// AGAD measures against the mean of the period before, when the sign was the other way.
    void subtract_reference(std::size_t first) {
        const auto pace = static_cast<float>(
            std::min(options().tail_weightening / static_cast<double>(flip_period_), 1.0));
        if (sweeps() % flip_period_ == 0) {
            std::copy_n(&means_[first], columns_, &past_means_[first]);
        }
#pragma omp simd
        for (std::size_t column = 0; column < columns_; ++column) {
            means_[first + column] += pace * (d_[column] - means_[first + column]);
            d_[column] -= past_means_[first + column];
        }
    }

    PulseActivity fire(float* sums, RandomKey key) {
        const auto longest = static_cast<float>(options().transfer_update.desired_bl);
        const auto momentum = static_cast<float>(options().momentum);
        firing_.clear();
        for (std::size_t column = 0; column < columns_; ++column) {
            if (std::abs(sums[column]) >= 1) {
                d_[column] = std::clamp(std::trunc(sums[column]), -longest, longest);
                firing_.push_back({static_cast<std::int32_t>(column), d_[column] < 0 ? 1 : 0});
                sums[column] = options().forget_buffer ? momentum * sums[column]
                                                       : sums[column] - (1 - momentum) * d_[column];
            }
        }
        const FiringLine selected{static_cast<std::int32_t>(group().first_input + row()), 1};
        PulseActivity activity;
        // Until its first period has passed, AGAD has no reference: its filter runs, but writes
        // nothing.
        const bool is_warming_up = !means_.empty() && sweeps() <= flip_period_;
        while (!firing_.empty() && !is_warming_up) {
            crossings_.assign(
                1, {selected, firing_.data(), static_cast<std::int64_t>(firing_.size())});
            group().weights.pulse(crossings_, key.with(TransferDraw::write, activity.slots++));
            activity.pulses += static_cast<std::int64_t>(firing_.size());
            std::erase_if(firing_, [&](const FiringLine& line) {
                return std::abs(d_[static_cast<std::size_t>(line.index)]) <=
                       static_cast<float>(activity.slots);
            });
        }
        return activity;
    }

    void flip_signs(std::size_t input, RandomKey key) {
        if (flip_period_ > 0 &&
            (options().in_chop_random
                 ? key.with(TransferDraw::input_flip).uniform(0) < options().in_chop_prob
                 : (sweeps() + 1) % flip_period_ == 0)) {
            input_signs_[input] *= -1;
        }
        for (std::size_t column = 0; input + 1 == rows_ && column < columns_; ++column) {
            if (key.with(TransferDraw::output_flip).uniform(static_cast<std::int64_t>(column)) <
                options().out_chop_prob) {
                output_signs_[column] *= -1;
            }
        }
    }

    std::size_t rows_;
    std::size_t columns_;
    std::int64_t flip_period_;
    std::vector<float> input_signs_;
    std::vector<float> output_signs_;
    std::vector<float> filter_;
    std::vector<float> means_;
    std::vector<float> past_means_;
    double x_size_ = 0;
    double d_size_ = 0;
    double fast_rate_ = 0;
    std::vector<float> x_;
    std::vector<float> d_;
    std::vector<FiringLine> firing_;
    std::vector<Crossings> crossings_;
};

}  // namespace

void FilteredTransferModel::add_keys(KeyList& keys, OptimizerParameters& optimizer) {
    TikiTakaModel::add_keys(keys, optimizer);
    const auto add = [&](const char* name, auto& field) -> KindKey& {
        return keys.add(name, field).functional_mode_only();
    };
    add("buffer_granularity", optimizer.buffer_granularity)
        .range(1e-12, 1e9)
        .doc(
            "Threshold at which an entry of the digital filter matrix pulses its weight. Unit: "
            "steps of the fast array.");
    add("auto_granularity", optimizer.auto_granularity)
        .doc(
            "If positive, the filter's threshold is multiplied by this over the time between two "
            "reads of one input line. Unit: that of `transfer_every`.");
    add("momentum", optimizer.momentum)
        .range(0, 1)
        .doc("How much of a filter entry remains after it has pulsed its weight. Unit: share.");
    add("forget_buffer", optimizer.forget_buffer)
        .doc(
            "Whether pulsing a weight resets its filter entry, in place of subtracting the pulses "
            "from it.");
    add("auto_scale", optimizer.auto_scale)
        .doc(
            "Whether the fast array's learning rate is divided by running means of the largest "
            "input and gradient.");
    add("auto_momentum", optimizer.auto_momentum)
        .range(0, 1)
        .doc("Momentum of the running means of `auto_scale`. Unit: share per step.");
    add("correct_gradient_magnitudes", optimizer.correct_gradient_magnitudes)
        .doc("Whether the transfer's learning rate is made independent of the fast array's.");
    add("in_chop_prob", optimizer.in_chop_prob)
        .range(0, 1)
        .doc(
            "How often the chopper flips an input's sign after its line has been read. Unit: "
            "probability.");
    add("in_chop_random", optimizer.in_chop_random)
        .doc("Whether an input's sign flips at random, and not at a fixed period.");
    add("out_chop_prob", optimizer.out_chop_prob)
        .range(0, 1)
        .doc(
            "How often the chopper flips an output's sign after all lines have been read. Unit: "
            "probability.");
}

std::string FilteredTransferModel::defaults() const {
    return "units_in_mbatch=false fast_lr=0.1 scale_fast_lr=false auto_scale=true "
           "transfer_update.desired_bl=1 transfer_update.update_bl_management=false "
           "transfer_update.update_management=false";
}

std::unique_ptr<Optimizer> FilteredTransferModel::make(const TrainedGroup& group) const {
    return std::make_unique<FilteredTransfer>(group, has_reference());
}

}  // namespace crosstile
