#pragma once

#include "models/analog/optimizer.h"
#include "models/analog/pulse_train.h"

namespace crosstile {

enum class TransferDraw { update, read, write, input_flip, output_flip };

/// Gradients go to the fast array, and its inputs' lines are read in turn and passed on.
class TikiTaka : public Optimizer {
public:
    explicit TikiTaka(const TrainedGroup& group)
        : group_(group),
          read_(group.parameters, options().transfer_forward, ReadDirection::forward),
          one_hot_(static_cast<std::size_t>(group.weights.shape().used_rows()), 0.0F),
          line_(static_cast<std::size_t>(group.weights.shape().used_columns())) {}

    void update(const float* x, const float* d, const UpdateContext& context,
                UpdateActivity& activity) override {
        activity.updates.push_back(update_fast_array(x, d, context));
        if (vectors_per_step_ != context.vectors_per_step) {
            vectors_per_step_ = context.vectors_per_step;
            period_ = transfer_period(options(), vectors_per_step_);
        }
        if (period_ == 0 || ++since_transfer_ < period_) {
            return;
        }
        since_transfer_ = 0;
        const double rate =
            options().transfer_lr * (options().scale_transfer_lr ? context.learning_rate : 1.0);
        for (std::int64_t index = 0; index < options().n_reads_per_transfer; ++index, ++reads_) {
            const ReadActivity read = read_line(context.key.with(TransferDraw::read, index));
            activity.add_transfer(read, write_line(line_.data() + group_.first_output, rate,
                                                   context.key.with(TransferDraw::write, index)));
        }
    }

    void keep(Archive& archive) override {
        archive(since_transfer_, reads_);
        read_.keep(archive);
    }

protected:
    [[nodiscard]] const TrainedGroup& group() const { return group_; }
    [[nodiscard]] const OptimizerParameters& options() const { return group_.parameters.optimizer; }
    /// The input that the next transfer reads, and how often all have been read before it.
    [[nodiscard]] std::int64_t row() const { return reads_ % group_.rows(); }
    [[nodiscard]] std::int64_t sweeps() const { return reads_ / group_.rows(); }

    [[nodiscard]] double fast_rate(double learning_rate) const {
        return options().fast_lr > 0
                   ? options().fast_lr * (options().scale_fast_lr ? learning_rate : 1.0)
                   : learning_rate;
    }
    PulseActivity pulse_fast_array(const float* x, const float* d, double rate,
                                   RandomKey key) const {
        return pulsed_update(*group_.fast, group_.parameters.update,
                             {x, group_.first_input, group_.rows()}, {d, 0, group_.columns()}, rate,
                             key.with(TransferDraw::update));
    }

    virtual PulseActivity update_fast_array(const float* x, const float* d,
                                            const UpdateContext& context) {
        return pulse_fast_array(x, d, fast_rate(context.learning_rate), context.key);
    }
    virtual PulseActivity write_line(const float* line, double rate, RandomKey key) {
        const float minus_one = -1;
        return pulsed_update(group_.weights, options().transfer_update,
                             {&minus_one, group_.first_input + row(), 1},
                             {line, 0, group_.columns()}, rate, key);
    }

private:
    ReadActivity read_line(RandomKey key) {
        const std::int64_t input = group_.first_input + row();
        ReadActivity activity;
        one_hot_[static_cast<std::size_t>(input)] = 1;
        read_.run(group_.fast->view_of_input(input, read_.needs_magnitudes()), key, {.count = 1},
                  {one_hot_.data()}, {line_.data()}, &activity);
        one_hot_[static_cast<std::size_t>(input)] = 0;
        return activity;
    }

    TrainedGroup group_;
    AnalogRead read_;
    std::vector<float> one_hot_;
    std::vector<float> line_;
    std::int64_t vectors_per_step_ = -1;
    std::int64_t period_ = 0;  ///< Of the transfers, in steps of that many vectors.
    std::int64_t since_transfer_ = 0;
    std::int64_t reads_ = 0;
};

/// The family's keys. Those of `transfer_forward`, `transfer_update` and `fast_device` come with
/// the fast array.
class TikiTakaModel : public OptimizerModel {
public:
    explicit TikiTakaModel(const OptimizerTraits& traits = {.has_fast_array = true})
        : OptimizerModel(traits) {}

    void add_keys(KeyList& keys, OptimizerParameters& optimizer) override;
    [[nodiscard]] std::unique_ptr<Optimizer> make(const TrainedGroup& group) const override {
        return std::make_unique<TikiTaka>(group);
    }
    [[nodiscard]] std::string assumed_rates() const override {
        return "retry_rate=0 crossbar_load=0.023 backward_crossbar_load=0.013 train_length=1.1 "
               "pulse_density=0.0055";
    }
};

}  // namespace crosstile
