#include "models/analog/assumed_activity.h"

#include <algorithm>

#include "models/analog/optimizer_traits.h"

namespace crosstile {
AssumedActivity::AssumedActivity(const BlockShape& shape, const AnalogParameters& parameters,
                                 const AssumedRates& rates)
    : shape_(shape), parameters_(parameters), rates_(rates) {}

void AssumedActivity::set_vectors_per_step(std::int64_t vectors) {
    transfer_period_ = transfer_period(parameters_.optimizer, vectors);
}

double AssumedActivity::train_length(double assumed, const UpdateParameters& update) const {
    if (rates_.are_measured) {
        return assumed;
    }
    const auto longest = static_cast<double>(update.desired_bl);
    return update.update_bl_management ? std::min(assumed, longest) : longest;
}

ReadActivity AssumedActivity::one_read(const ReadParameters& read, const ReadRates& rates,
                                       std::int64_t cells, ReadRemainders& carried) const {
    ReadActivity activity;
    if (skips_zero_vectors(read) && carried.skips.take(rates.zero_share) > 0) {
        activity.attempts = 0;
        return activity;
    }
    if (!read.is_perfect && read.bound_management != BoundManagement::none) {
        // The rate is per mat-vec, and the skipped ones cannot take their share.
        const double read_share = skips_zero_vectors(read) ? 1.0 - rates.zero_share : 1.0;
        activity.attempts +=
            static_cast<std::int32_t>(carried.retries.take(rates.retry_rate / read_share));
    }
    activity.load = rates.crossbar_load * static_cast<double>(cells) * activity.attempts *
                    static_cast<double>(passes_of(parameters_, read));
    return activity;
}

void AssumedActivity::read(ReadDirection direction, const BurstPosition& burst,
                           Vectors<const float> /*inputs*/, Vectors<float> /*outputs*/,
                           std::vector<ReadActivity>& activity) {
    const std::int64_t reads = burst.count * (reads_fast_array(parameters_.optimizer) ? 2 : 1);
    for (std::int64_t index = 0; index < reads; ++index) {
        activity.push_back(
            direction == ReadDirection::forward
                ? one_read(parameters_.forward, rates_.forward, shape_.cells(), forward_)
                : one_read(parameters_.backward, rates_.backward, shape_.cells(), backward_));
    }
}

PulseActivity AssumedActivity::one_write(std::int64_t cells, const UpdateParameters& update) {
    // An optimizer that filters knows how many pulses it wants, and sends no empty slots.
    const bool counted = traits_of(parameters_.optimizer.kind).digital_matrices > 0;
    const double slots =
        counted ? std::min(rates_.transfer_train_length, static_cast<double>(update.desired_bl))
                : train_length(rates_.transfer_train_length, update);
    return {writes_.slots.take(slots),
            writes_.pulses.take(rates_.transfer_pulse_density * static_cast<double>(cells))};
}

void AssumedActivity::update(const BurstPosition& burst, Vectors<const float> /*x*/,
                             Vectors<const float> /*d*/, double /*learning_rate*/,
                             UpdateActivity& activity) {
    const OptimizerParameters& optimizer = parameters_.optimizer;
    if (traits_of(optimizer.kind).accumulates_digitally) {
        return;
    }
    const double slots = train_length(rates_.train_length, parameters_.update);
    const double pulses = rates_.pulse_density * static_cast<double>(shape_.rows * shape_.columns);
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        const bool due = transfer_period_ > 0 && ++since_transfer_ >= transfer_period_;
        since_transfer_ = due ? 0 : since_transfer_;
        for (std::int64_t group = 0; group < shape_.groups; ++group) {
            activity.updates.push_back({updates_.slots.take(slots), updates_.pulses.take(pulses)});
            for (std::int64_t read = 0; due && read < optimizer.n_reads_per_transfer; ++read) {
                // A transfer drives one input, so only that row's cells conduct.
                activity.add_transfer(one_read(optimizer.transfer_forward, rates_.transfer,
                                               shape_.columns, transfer_),
                                      one_write(shape_.columns, optimizer.transfer_update));
            }
        }
    }
}

void AssumedActivity::end_step(std::int64_t step, UpdateActivity& activity) {
    const std::int64_t due =
        shape_.groups * outputs_due(parameters_.optimizer, step, shape_.columns);
    for (std::int64_t output = 0; output < due; ++output) {
        activity.transfer_writes.push_back(one_write(shape_.rows, parameters_.update));
    }
}

}  // namespace crosstile
