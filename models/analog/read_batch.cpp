#include <algorithm>
#include <numeric>

#include "models/analog/analog_read.h"
#include "models/analog/bound_checker.h"
#include "models/analog/converters.h"
#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "models/base/arithmetic.h"

namespace crosstile {
namespace {

enum class Draw {
    input_dither,
    input_precision,
    input_noise,
    weight_noise,
    output_noise,
    output_dither,
    output_precision
};

/// A vector on its way through its attempts.
struct PendingRead {
    std::int64_t index;
    RandomKey key;
    float scale;
    float reduction = 1;
    bool is_saturated = false;
};

struct ReadScratch {
    std::vector<PendingRead> pending;
    Floats codes;
    Floats drives;
    Floats shaped;
    Floats currents;
    Floats loads;
    Floats second;
    Floats sums;
    Floats random;
    Floats ranged;
    Floats normals;
    std::vector<RandomKey> keys;
    std::vector<std::int64_t> whole_codes;
};

Vectors<float> vectors_in(Floats& floats, std::int64_t count, std::int64_t length) {
    floats.resize(std::max(floats.size(), static_cast<std::size_t>(count * room_for(length))));
    return {floats.data(), room_for(length)};
}

CROSSTILE_DISPATCH void take_digits(const std::int64_t* codes, std::int64_t count,
                                    std::int64_t shift, std::int64_t mask, float level,
                                    float* drives) {
#pragma omp simd
    for (std::int64_t index = 0; index < count; ++index) {
        drives[index] = level * static_cast<float>(codes[index] >> shift & mask);
    }
}

}  // namespace

/// Some vectors of a burst, on one thread. They go through each step together, so that the array's
/// product is one of matrices.
class ReadBatch {
public:
    ReadBatch(AnalogRead& owner, const ArrayView& array, Vectors<const float> x, Vectors<float> y,
              ReadActivity* activity, ReadScratch& scratch)
        : owner_(owner),
          read_(owner.read_),
          array_(array),
          x_(x),
          y_(y),
          activity_(activity),
          scratch_(scratch),
          pending_(scratch.pending),
          inputs_(owner.direction_ == ReadDirection::forward
                      ? array.weights.shape().used_rows()
                      : array.weights.shape().used_columns()),
          outputs_(owner.direction_ == ReadDirection::forward ? array.weights.shape().used_columns()
                                                              : array.weights.shape().used_rows()),
          input_bound_(static_cast<float>(read_.inp_bound)),
          input_step_(step_of(read_.inp_res, read_.inp_bound)),
          output_step_(step_of(read_.out_res, read_.out_bound)),
          is_load_squared_(!owner.dac_->width_steps(read_)),
          has_even_steps_(owner.adc_->has_even_steps()) {}

    void run(RandomKey key, const BurstPosition& burst) {
        pending_.clear();
        for (std::int64_t index = 0; index < burst.count; ++index) {
            activity_[index] = {.attempts = 0};
            const float scale = owner_.choose_scale(x_[index], inputs_, burst.user);
            if (scale > 0 || !skips_zero_vectors(read_)) {
                pending_.push_back(
                    {index, key.with(burst.first + index), scale > 0 ? scale : 1.0F});
            } else {
                std::fill_n(y_[index], outputs_, 0.0F);
            }
        }
        const auto count = static_cast<std::int64_t>(pending_.size());
        drives_ = vectors_in(scratch_.drives, count, inputs_);
        currents_ = vectors_in(scratch_.currents, count, outputs_);
        random_ = vectors_in(scratch_.random, 1, std::max(inputs_, outputs_)).data;
        if (read_.is_perfect || owner_.is_observing_) {
            read_exactly();
            return;
        }
        while (!pending_.empty()) {
            attempt();
            std::erase_if(pending_, [this](PendingRead& vector) { return !prepare_retry(vector); });
        }
    }

private:
    template <typename Visit>
    void for_each(Visit visit) {
        for (std::size_t slot = 0; slot < pending_.size(); ++slot) {
            visit(static_cast<std::int64_t>(slot), pending_[slot]);
        }
    }
    [[nodiscard]] RandomKey key_for(const PendingRead& vector, Draw draw) const {
        return vector.key.with((activity_[vector.index].attempts * std::int64_t{64} + pass_) * 8 +
                               static_cast<int>(draw));
    }
    void product(const WeightMatrix& weights, Vectors<float> from, Vectors<float> to) {
        for_each([&](std::int64_t slot, PendingRead&) {
            std::fill(from[slot] + inputs_, from[slot + 1], 0.0F);
        });
        multiply(weights, owner_.direction_, {from.data, from.stride}, to,
                 static_cast<std::int64_t>(pending_.size()));
    }
    [[nodiscard]] double load_of(const float* drive, double full) const {
        return weighted_drive(drive, array_.conductances, inputs_, is_load_squared_) /
               (is_load_squared_ ? full * full : full);
    }

    void read_exactly() {
        for_each([&](std::int64_t slot, PendingRead& vector) {
            std::copy_n(x_[vector.index], inputs_, drives_[slot]);
        });
        product(array_.weights, drives_, currents_);
        for_each([&](std::int64_t slot, PendingRead& vector) {
            std::copy_n(currents_[slot], outputs_, y_[vector.index]);
            const float peak = peak_of(drives_[slot], inputs_);
            activity_[vector.index] = {
                1, 0,
                peak > 0 ? load_of(drives_[slot], peak) * static_cast<double>(owner_.passes_)
                         : 0.0};
            if (owner_.is_observing_) {
                owner_.observed_ = {std::max(owner_.observed_.input, peak / vector.scale),
                                    std::max(owner_.observed_.output,
                                             peak_of(currents_[slot], outputs_) / vector.scale)};
            }
            if (owner_.is_observing_ && owner_.keeps_histograms_) {
                owner_.input_histogram_.add(drives_[slot], inputs_, vector.scale);
                owner_.output_histogram_.add(currents_[slot], outputs_, vector.scale);
            }
        });
    }

    void round(float* values, std::int64_t count, float step, bool is_stochastic,
               const PendingRead& vector, Draw draw) {
        if (step > 0 && is_stochastic) {
            fill_uniform(key_for(vector, draw), random_, count);
        }
        if (step > 0) {
            round_to_steps(values, count, step, is_stochastic ? random_ : nullptr);
        }
    }

    void reduce(float* values, std::int64_t count, std::int64_t precision, bool is_stochastic,
                const PendingRead& vector, Draw draw) const {
        for (std::int64_t index = 0; precision > 0 && index < count; ++index) {
            values[index] =
                reduce_precision(values[index], static_cast<float>(precision),
                                 is_stochastic ? key_for(vector, draw).uniform(index) : 0.5F);
        }
    }

    void attempt() {
        const auto count = static_cast<std::int64_t>(pending_.size());
        const bool is_streamed = owner_.dac_->streams_digits();
        const Vectors<float> codes =
            is_streamed ? vectors_in(scratch_.codes, count, inputs_) : drives_;
        // A stream has to send whole codes, even where rounding is off.
        const float step = is_streamed && input_step_ == 0
                               ? step_of(std::exp2(read_.inp_bits) - 2, read_.inp_bound)
                               : input_step_;
        pass_ = 0;
        for_each([&](std::int64_t slot, PendingRead& vector) {
            ++activity_[vector.index].attempts;
            activity_[vector.index].clipped = 0;
            vector.is_saturated = false;
            if (step > 0 && read_.inp_precision == 0 && !read_.inp_sto_round) {
                convert_inputs(x_[vector.index], inputs_, vector.scale * vector.reduction, step,
                               input_bound_, codes[slot]);
                return;
            }
            divide_into(x_[vector.index], vector.scale * vector.reduction, codes[slot], inputs_);
            reduce(codes[slot], inputs_, read_.inp_precision, read_.inp_sto_round, vector,
                   Draw::input_precision);
            round(codes[slot], inputs_, step, read_.inp_sto_round, vector, Draw::input_dither);
            clip_to_bound(codes[slot], inputs_, input_bound_);
        });
        const Vectors<float> results = is_streamed ? stream(codes, step) : pass();
        for_each([&](std::int64_t slot, PendingRead& vector) {
            multiply_into(results[slot],
                          vector.scale * vector.reduction * static_cast<float>(read_.out_scale),
                          y_[vector.index], outputs_);
        });
    }

    /// Sends the codes in two's complement, a digit a pass, and shifts and adds the results.
    Vectors<float> stream(Vectors<float> codes, float step) {
        const Vectors<float> sums =
            vectors_in(scratch_.sums, static_cast<std::int64_t>(pending_.size()), outputs_);
        const std::int64_t bits = owner_.digit_bits_;
        const std::int64_t mask = (std::int64_t{1} << bits) - 1;
        const float level = input_bound_ / static_cast<float>(mask);
        scratch_.whole_codes.resize(pending_.size() * static_cast<std::size_t>(inputs_));
        const Vectors<std::int64_t> whole{scratch_.whole_codes.data(), inputs_};
        for_each([&](std::int64_t slot, PendingRead&) {
            std::fill_n(sums[slot], outputs_, 0.0F);
            std::transform(codes[slot], codes[slot] + inputs_, whole[slot],
                           [step](float code) { return std::lround(code / step); });
        });
        for (; pass_ < owner_.passes_; ++pass_) {
            // The last digit keeps the sign.
            const std::int64_t kept = pass_ + 1 == owner_.passes_ ? -1 : mask;
            for_each([&](std::int64_t slot, PendingRead&) {
                take_digits(whole[slot], inputs_, pass_ * bits, kept, level, drives_[slot]);
            });
            pass();
            const float worth = std::ldexp(step / level, static_cast<int>(pass_ * bits));
            for_each([&](std::int64_t slot, PendingRead&) {
                add_multiple(worth, currents_[slot], sums[slot], outputs_);
            });
        }
        return sums;
    }

    /// From the drives to the ADCs' outputs.
    Vectors<float> pass() {
        for_each([&](std::int64_t slot, PendingRead& vector) {
            owner_.dac_->distort(read_, drives_[slot], inputs_);
            if (read_.inp_noise > 0) {
                add_noise(read_.inp_noise_type, key_for(vector, Draw::input_noise),
                          static_cast<float>(read_.inp_noise), drives_[slot], inputs_, random_);
            }
            activity_[vector.index].load += load_of(drives_[slot], read_.inp_bound);
        });
        product(array_.weights, drives_, currents_);
        if (read_.ir_drop > 0) {
            subtract_ir_drop();
        }
        if (read_.w_noise > 0 && read_.w_noise_type != WeightNoise::none) {
            add_weight_noise();
        }
        convert_all();
        return currents_;
    }

    /// The product of `weights` with some function of each drive and its position.
    template <typename Shape>
    Vectors<float> shaped_product(const WeightMatrix& weights, Floats& into, Shape shape) {
        const auto count = static_cast<std::int64_t>(pending_.size());
        const Vectors<float> shaped = vectors_in(scratch_.shaped, count, inputs_);
        for_each([&](std::int64_t slot, PendingRead&) {
            for (std::int64_t index = 0; index < inputs_; ++index) {
                shaped[slot][index] = shape(drives_[slot][index], static_cast<float>(index));
            }
        });
        const Vectors<float> results = vectors_in(into, count, outputs_);
        product(weights, shaped, results);
        return results;
    }

    void subtract_ir_drop() {
        const auto lines = static_cast<float>(inputs_);
        const auto loads = shaped_product(*array_.magnitudes, scratch_.loads,
                                          [](float drive, float) { return std::abs(drive); });
        const auto exposed =
            shaped_product(array_.weights, scratch_.second, [lines](float drive, float position) {
                return drive * (1 - (1 - position / lines) * (1 - position / lines));
            });
        for_each([&](std::int64_t slot, PendingRead&) {
            for (std::int64_t index = 0; index < outputs_; ++index) {
                const float a =
                    lines * loads[slot][index] / static_cast<float>(read_.ir_drop_g_ratio);
                currents_[slot][index] -= static_cast<float>(read_.ir_drop) * a *
                                          (0.5F + a * (0.05F * a - 0.2F)) * exposed[slot][index];
            }
        });
    }

    void add_weight_noise() {
        const bool is_per_weight = read_.w_noise_type == WeightNoise::pcm_read;
        const auto powers = is_per_weight
                                ? shaped_product(*array_.magnitudes, scratch_.loads,
                                                 [](float drive, float) { return drive * drive; })
                                : Vectors<float>();
        for_each([&](std::int64_t slot, PendingRead& vector) {
            fill_normal(key_for(vector, Draw::weight_noise), random_, outputs_);
            const float power =
                std::inner_product(drives_[slot], drives_[slot] + inputs_, drives_[slot], 0.0F);
            for (std::int64_t index = 0; index < outputs_; ++index) {
                currents_[slot][index] += static_cast<float>(read_.w_noise) *
                                          std::sqrt(is_per_weight ? powers[slot][index] : power) *
                                          random_[index];
            }
        });
    }

    void convert_all() {
        const auto deviation = static_cast<float>(read_.out_noise);
        if (!(deviation > 0 && read_.out_noise_type == NoiseShape::gaussian && output_step_ > 0 &&
              has_even_steps_ && !read_.out_sto_round && !owner_.has_checker())) {
            for_each([&](std::int64_t slot, PendingRead& vector) {
                note(digitise(currents_[slot], vector), currents_[slot], vector);
            });
            return;
        }
        // The usual case. Noise is drawn for as many vectors at once as stay in the cache.
        const auto count = static_cast<std::int64_t>(pending_.size());
        const std::int64_t each = in_normal_blocks(outputs_);
        const std::int64_t at_once = ceil_div(1024, each);
        scratch_.keys.resize(pending_.size());
        RandomKey* keys = scratch_.keys.data();
        for_each([&](std::int64_t slot, PendingRead& vector) {
            keys[slot] = key_for(vector, Draw::output_noise);
        });
        float* normals = vectors_in(scratch_.normals, at_once, each).data;
        std::int64_t used = at_once;
        for_each([&](std::int64_t slot, PendingRead& vector) {
            if (used == at_once) {
                fill_normals(keys + slot, std::min(at_once, count - slot), each, normals);
                used = 0;
            }
            const Excess excess =
                convert_outputs(currents_[slot], outputs_, normals + used++ * each, deviation,
                                output_step_, static_cast<float>(read_.out_bound));
            note(check_of(excess), currents_[slot], vector);
        });
    }

    BoundCheck digitise(float* currents, const PendingRead& vector) {
        const auto deviation = static_cast<float>(read_.out_noise);
        if (read_.out_noise > 0) {
            add_noise(read_.out_noise_type, key_for(vector, Draw::output_noise), deviation,
                      currents, outputs_, random_);
        }
        if (has_even_steps_) {
            round(currents, outputs_, output_step_, read_.out_sto_round, vector,
                  Draw::output_dither);
        } else {
            owner_.adc_->quantise(read_, currents, outputs_);
        }
        return check_bound(currents);
    }

    void note(const BoundCheck& check, float* currents, PendingRead& vector) {
        reduce(currents, outputs_, read_.out_precision, read_.out_sto_round, vector,
               Draw::output_precision);
        activity_[vector.index].clipped += check.clipped;
        activity_[vector.index].check_cycles += check.cycles;
        vector.is_saturated = vector.is_saturated || check.is_saturated;
    }

    BoundCheck check_bound(float* currents) const {
        const auto bound = static_cast<float>(read_.out_bound);
        if (owner_.checker_ != nullptr) {
            return owner_.checker_->check(currents, outputs_, bound, read_.bm_test_negative_bound);
        }
        return check_of(clip_to_bound(currents, outputs_, bound));
    }

    [[nodiscard]] BoundCheck check_of(const Excess& excess) const {
        return {excess.above + excess.below,
                excess.above > 0 || (excess.below > 0 && read_.bm_test_negative_bound)};
    }

    bool prepare_retry(PendingRead& vector) const {
        return vector.is_saturated &&
               owner_.bound_manager_->prepare_retry(
                   read_, {x_[vector.index], inputs_, activity_[vector.index].attempts,
                           vector.scale, vector.reduction});
    }

    AnalogRead& owner_;
    const ReadParameters& read_;
    const ArrayView& array_;
    Vectors<const float> x_;
    Vectors<float> y_;
    ReadActivity* activity_;
    ReadScratch& scratch_;
    std::vector<PendingRead>& pending_;
    std::int64_t inputs_;
    std::int64_t outputs_;
    float input_bound_;
    float input_step_;
    float output_step_;
    bool is_load_squared_;
    bool has_even_steps_;
    std::int64_t pass_ = 0;
    Vectors<float> drives_;
    Vectors<float> currents_;
    float* random_ = nullptr;
};

void AnalogRead::read_vectors(const ArrayView& array, RandomKey key, const BurstPosition& burst,
                              Vectors<const float> x, Vectors<float> y, ReadActivity* activity,
                              std::int64_t begin, std::int64_t end) {
    thread_local ReadScratch scratch;
    constexpr std::int64_t most_at_once = 96;  // so that they stay in the cache between steps
    // User -1 is drift compensation, which drives the array itself.
    const bool has_range = input_range_ > 0 && burst.user != -1;
    const BlockShape& shape = array.weights.shape();
    for (std::int64_t first = begin; first < end; first += most_at_once) {
        const std::int64_t count = std::min(most_at_once, end - first);
        Vectors<const float> inputs{x[first], x.stride};
        if (has_range) {
            const Vectors<float> ranged = vectors_in(scratch.ranged, count, shape.used_rows());
            for (std::int64_t index = 0; index < count; ++index) {
                fit_into_range(inputs[index], input_range_, ranged[index], shape.used_rows());
            }
            inputs = {ranged.data, ranged.stride};
        }
        ReadBatch(*this, array, inputs, {y[first], y.stride}, activity + first, scratch)
            .run(key, {burst.user, burst.step, burst.first + first, count});
        for (std::int64_t index = first; has_range && index < first + count; ++index) {
            multiply_into(y[index], input_range_, y[index], shape.used_columns());
        }
    }
}

}  // namespace crosstile
