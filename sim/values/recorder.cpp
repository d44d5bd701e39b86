#include "sim/values/recorder.h"

#include "models/analog/optimizer_traits.h"

namespace crosstile {
namespace {

void add_reads(Recorder::Reads& sums, const std::vector<ReadActivity>& reads) {
    for (const ReadActivity& read : reads) {
        sums = {sums.vectors + 1, sums.skipped + (read.attempts == 0 ? 1 : 0),
                sums.attempts + read.attempts, sums.load + read.load};
    }
}

void add_trains(Recorder::Trains& sums, const std::vector<PulseActivity>& trains) {
    for (const PulseActivity& train : trains) {
        sums = {sums.count + 1, sums.slots + static_cast<double>(train.slots),
                sums.pulses + static_cast<double>(train.pulses)};
    }
}

double per(double amount, double events, std::int64_t each = 1) {
    return events > 0 ? amount / events / static_cast<double>(each) : 0.0;
}

}  // namespace

void Recorder::read(ReadDirection direction, const BurstPosition& burst,
                    Vectors<const float> inputs, Vectors<float> outputs,
                    std::vector<ReadActivity>& activity) {
    source_.read(direction, burst, inputs, outputs, activity);
    add(direction, activity);
}

void Recorder::add(ReadDirection direction, const std::vector<ReadActivity>& activity) {
    add_reads(direction == ReadDirection::forward ? sums.forward : sums.backward, activity);
}

void Recorder::update(const BurstPosition& burst, Vectors<const float> x, Vectors<const float> d,
                      double learning_rate, UpdateActivity& activity) {
    source_.update(burst, x, d, learning_rate, activity);
    add(activity);
}

void Recorder::end_step(std::int64_t step, UpdateActivity& activity) {
    source_.end_step(step, activity);
    add(activity);
}

void Recorder::add(const UpdateActivity& activity) {
    add_trains(sums.updates, activity.updates);
    add_reads(sums.transfer, activity.transfer_reads);
    add_trains(sums.writes, activity.transfer_writes);
    for (const RefreshActivity& line : activity.refreshes) {
        add_reads(sums.transfer, {line.plus, line.minus});
        add_trains(refreshes_, {line.write});
    }
}

AssumedRates Recorder::rates(const BlockShape& shape, const AnalogParameters& analog) const {
    const auto of_reads = [&](const Reads& reads, const ReadParameters& read, std::int64_t cells) {
        return ReadRates{per(reads.attempts - reads.vectors + reads.skipped, reads.vectors),
                         per(reads.skipped, reads.vectors),
                         per(reads.load, reads.attempts, cells * passes_of(analog, read))};
    };
    const std::int64_t written =
        traits_of(analog.optimizer).accumulates_digitally ? shape.rows : shape.columns;
    const std::int64_t cells = shape.cells() * analog.unit_cell.arrays();
    const std::int64_t pulsed = analog.unit_cell.pulsed_devices();
    return {.forward = of_reads(sums.forward, analog.forward, cells),
            .backward = of_reads(sums.backward, analog.backward, cells),
            .transfer = of_reads(sums.transfer, analog.optimizer.transfer_forward, shape.columns),
            .train_length = per(sums.updates.slots, sums.updates.count),
            .pulse_density =
                per(sums.updates.pulses, sums.updates.count, shape.rows * shape.columns * pulsed),
            .transfer_train_length = per(sums.writes.slots, sums.writes.count),
            .transfer_pulse_density = per(sums.writes.pulses, sums.writes.count, written * pulsed),
            .are_measured = true,
            .refresh_train_length = per(refreshes_.slots, refreshes_.count),
            .refresh_pulse_density = per(refreshes_.pulses, refreshes_.count, shape.columns)};
}

}  // namespace crosstile
