#include "models/analog/assumed_activity.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "models/analog/optimizer_traits.h"
#include "models/analog/periphery.h"

namespace crosstile {
namespace {

double skips_per_vector(const ReadParameters& read, const ReadRates& rates) {
    return skips_zero_vectors(read) ? rates.zero_share : 0.0;
}

/// The assumed rate is per mat-vec, and the skipped ones cannot take their share.
double retries_per_read(const ReadParameters& read, const ReadRates& rates) {
    const double read_share = 1.0 - skips_per_vector(read, rates);
    return bound_manager_of(read).checks() && read_share > 0 ? rates.retry_rate / read_share : 0.0;
}

void add_to(BulkActivity::Trains& trains, std::int64_t count, const PulseActivity& sum) {
    trains = {trains.count + count, {trains.sum.slots + sum.slots, trains.sum.pulses + sum.pulses}};
}

/// For a count of `rate` at each of `events` events a step, where one more costs at most what the
/// phase takes now. That holds only if the count is usually at least 1.
double unseen(double rate, double events, double steps) {
    const double rarity = std::abs(rate - std::round(rate));
    if (rarity * events * steps >= 1 || rarity * events == 0) {
        return 0.0;
    }
    return rate < 0.5 ? std::numeric_limits<double>::infinity() : rarity * std::max(events, 1.0);
}

double unseen(const ReadParameters& read, const ReadRates& rates, double vectors, double steps) {
    const double read_share = 1.0 - skips_per_vector(read, rates);
    return unseen(read_share, vectors, steps) +
           unseen(1 + retries_per_read(read, rates), vectors * read_share, steps);
}

}  // namespace

AssumedActivity::AssumedActivity(const BlockShape& shape, const AnalogParameters& parameters,
                                 const AssumedRates& rates)
    : shape_(shape),
      parameters_(parameters),
      rates_(rates),
      traits_(traits_of(parameters.optimizer)),
      forward_odds_(odds_of(parameters.forward, rates.forward,
                            shape.cells() * parameters.unit_cell.arrays())),
      backward_odds_(odds_of(parameters.backward, rates.backward,
                             shape.cells() * parameters.unit_cell.arrays())),
      // A transfer drives one input, so only that row's cells conduct.
      transfer_odds_(
          odds_of(parameters.optimizer.transfer_forward, rates.transfer, shape.columns)) {}

void AssumedActivity::stagger(std::int64_t index, std::int64_t arrays) {
    const Remainder start(static_cast<double>(index) / static_cast<double>(arrays));
    // Skips start from the other end, or the arrays that retry first would be those that skip.
    const Remainder skips(static_cast<double>(arrays - 1 - index) / static_cast<double>(arrays));
    forward_ = backward_ = transfer_ = {start, skips};
    updates_ = writes_ = {start, start};
}

void AssumedActivity::set_vectors_per_step(std::int64_t vectors) {
    vectors_per_step_ = vectors;
    transfer_period_ = transfer_period(parameters_.optimizer, vectors);
}

double AssumedActivity::train_length(double assumed, const UpdateParameters& update) const {
    if (rates_.are_measured) {
        return assumed;
    }
    const auto longest = static_cast<double>(update.desired_bl);
    return update.update_bl_management ? std::min(assumed, longest) : longest;
}

AssumedActivity::ReadOdds AssumedActivity::odds_of(const ReadParameters& read,
                                                   const ReadRates& rates,
                                                   std::int64_t cells) const {
    return {skips_per_vector(read, rates), retries_per_read(read, rates),
            rates.crossbar_load * static_cast<double>(cells * passes_of(parameters_, read))};
}

ReadActivity AssumedActivity::one_read(const ReadOdds& odds, ReadRemainders& carried) {
    ReadActivity activity;
    if (carried.skips.take(odds.skips) > 0) {
        activity.attempts = 0;
        return activity;
    }
    activity.attempts += static_cast<std::int32_t>(carried.retries.take(odds.retries));
    activity.load = odds.load_per_attempt * activity.attempts;
    return activity;
}

void AssumedActivity::read(ReadDirection direction, const BurstPosition& burst,
                           Vectors<const float> /*inputs*/, Vectors<float> /*outputs*/,
                           std::vector<ReadActivity>& activity) {
    const bool is_forward = direction == ReadDirection::forward;
    const std::int64_t reads = burst.count * (reads_fast_array(parameters_.optimizer) ? 2 : 1);
    for (std::int64_t index = 0; index < reads; ++index) {
        activity.push_back(is_forward ? one_read(forward_odds_, forward_)
                                      : one_read(backward_odds_, backward_));
    }
}

double AssumedActivity::write_length(const UpdateParameters& update) const {
    // An optimizer that filters knows how many pulses it wants, and sends no empty slots.
    const bool counted = traits_.digital_matrices > 0;
    return counted ? std::min(rates_.transfer_train_length, static_cast<double>(update.desired_bl))
                   : train_length(rates_.transfer_train_length, update);
}

PulseActivity AssumedActivity::writes(std::int64_t count, std::int64_t cells,
                                      const UpdateParameters& update) {
    return {
        writes_.slots.take(write_length(update), count),
        writes_.pulses.take(rates_.transfer_pulse_density *
                                static_cast<double>(cells * parameters_.unit_cell.pulsed_devices()),
                            count)};
}

PulseActivity AssumedActivity::updates(std::int64_t count) {
    const double pulses =
        rates_.pulse_density *
        static_cast<double>(shape_.rows * shape_.columns * parameters_.unit_cell.pulsed_devices());
    return {updates_.slots.take(train_length(rates_.train_length, parameters_.update), count),
            updates_.pulses.take(pulses, count)};
}

void AssumedActivity::update(const BurstPosition& burst, Vectors<const float> /*x*/,
                             Vectors<const float> /*d*/, double /*learning_rate*/,
                             UpdateActivity& activity) {
    const OptimizerParameters& optimizer = parameters_.optimizer;
    if (traits_.accumulates_digitally) {
        return;
    }
    for (std::int64_t vector = 0; vector < burst.count; ++vector) {
        const bool due = transfer_period_ > 0 && ++since_transfer_ >= transfer_period_;
        since_transfer_ = due ? 0 : since_transfer_;
        for (std::int64_t group = 0; group < shape_.groups; ++group) {
            activity.updates.push_back(updates(1));
            for (std::int64_t read = 0; due && read < optimizer.n_reads_per_transfer; ++read) {
                activity.add_transfer(one_read(transfer_odds_, transfer_),
                                      writes(1, shape_.columns, optimizer.transfer_update));
            }
        }
        if (refresh_clock_.is_due_after_vector(vectors_per_step_)) {
            refresh(activity.updates.size() - 1, activity);
        }
    }
}

void AssumedActivity::refresh(std::size_t after, UpdateActivity& activity) {
    const auto columns = static_cast<double>(shape_.columns);
    const auto passes = static_cast<double>(passes_of(parameters_, parameters_.forward));
    const ReadActivity read{.load = rates_.transfer.crossbar_load * columns * passes};
    for (std::int64_t input = 0; input < shape_.used_rows(); ++input) {
        const PulseActivity write{refreshes_.slots.take(rates_.refresh_train_length),
                                  refreshes_.pulses.take(rates_.refresh_pulse_density * columns)};
        activity.refreshes.push_back({read, read, write, after});
    }
}

void AssumedActivity::end_step(std::int64_t step, UpdateActivity& activity) {
    const std::int64_t due =
        shape_.groups * outputs_due(parameters_.optimizer, step, shape_.columns);
    for (std::int64_t output = 0; output < due; ++output) {
        activity.transfer_writes.push_back(writes(1, shape_.rows, parameters_.update));
    }
    if (refresh_clock_.is_due_after_step(step)) {
        refresh(0, activity);
    }
}

void AssumedActivity::many_reads(const ReadOdds& odds, std::int64_t count, ReadRemainders& carried,
                                 BulkActivity& bulk) {
    const std::int64_t made = count - std::min(carried.skips.take(odds.skips, count), count);
    bulk.reads[0] += count - made;
    if (made > 0) {
        const std::int64_t retries = carried.retries.take(odds.retries, made);
        const auto fewest = static_cast<std::int32_t>(1 + retries / made);
        bulk.reads[fewest] += made - retries % made;
        bulk.reads[fewest + 1] += retries % made;
    }
    bulk.load_per_attempt = odds.load_per_attempt;
}

void AssumedActivity::read_in_bulk(ReadDirection direction, std::int64_t vectors,
                                   BulkActivity& bulk) {
    const std::int64_t reads = vectors * (reads_fast_array(parameters_.optimizer) ? 2 : 1);
    direction == ReadDirection::forward ? many_reads(forward_odds_, reads, forward_, bulk)
                                        : many_reads(backward_odds_, reads, backward_, bulk);
}

void AssumedActivity::update_in_bulk(std::int64_t vectors, BulkActivity& bulk) {
    const OptimizerParameters& optimizer = parameters_.optimizer;
    if (traits_.accumulates_digitally || vectors == 0) {
        return;
    }
    add_to(bulk.updates, vectors * shape_.groups, updates(vectors * shape_.groups));
    if (transfer_period_ == 0) {
        return;
    }
    // A short batch shortens the period, so a transfer can be overdue.
    const std::int64_t waited = std::min(since_transfer_, transfer_period_ - 1) + vectors;
    since_transfer_ = waited % transfer_period_;
    const std::int64_t reads =
        waited / transfer_period_ * shape_.groups * optimizer.n_reads_per_transfer;
    many_reads(transfer_odds_, reads, transfer_, bulk);
    add_to(bulk.writes, reads, writes(reads, shape_.columns, optimizer.transfer_update));
}

void AssumedActivity::end_steps_in_bulk(Range steps, BulkActivity& bulk) {
    if (const std::int64_t period = steps_between_writes(parameters_.optimizer); period > 0) {
        const std::int64_t due = (steps.end / period - steps.begin / period) * shape_.groups *
                                 outputs_due(parameters_.optimizer, period - 1, shape_.columns);
        add_to(bulk.writes, due, writes(due, shape_.rows, parameters_.update));
    }
}

AssumedActivity::Period AssumedActivity::transfer_cycle(std::int64_t first_step,
                                                        std::int64_t steps) const {
    if (const std::int64_t period = steps_between_writes(parameters_.optimizer); period > 0) {
        return {first_step % period + steps >= period ? period : 0};
    }
    if (transfer_period_ == 0 ||
        ceil_div(transfer_period_ - since_transfer_, vectors_per_step_) > steps) {
        return {};
    }
    const std::int64_t common = std::gcd(transfer_period_, vectors_per_step_);
    return {transfer_period_ / common, vectors_per_step_ / common};
}

double AssumedActivity::unseen_share(ReadDirection direction, double steps) const {
    const auto vectors = static_cast<double>(vectors_per_step_);
    return direction == ReadDirection::forward
               ? unseen(parameters_.forward, rates_.forward, vectors, steps)
               : unseen(parameters_.backward, rates_.backward, vectors, steps);
}

double AssumedActivity::unseen_share_of_updates(double steps) const {
    const OptimizerParameters& optimizer = parameters_.optimizer;
    if (const std::int64_t period = steps_between_writes(optimizer); period > 0) {
        const auto due = static_cast<double>(outputs_due(optimizer, period - 1, shape_.columns));
        return unseen(write_length(parameters_.update), due / static_cast<double>(period), steps);
    }
    const auto vectors = static_cast<double>(vectors_per_step_);
    const double transfers =
        transfer_period_ > 0 ? vectors / static_cast<double>(transfer_period_) : 0.0;
    return unseen(train_length(rates_.train_length, parameters_.update), vectors, steps) +
           unseen(optimizer.transfer_forward, rates_.transfer, transfers, steps) +
           unseen(write_length(optimizer.transfer_update), transfers, steps);
}

}  // namespace crosstile
