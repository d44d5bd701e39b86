#include "sim/run/driver/activity_sums.h"

namespace crosstile {
namespace {

void add_trains(BulkActivity::Trains& sums, const std::vector<PulseActivity>& trains) {
    sums.count += std::ssize(trains);
    for (const PulseActivity& train : trains) {
        sums.sum.slots += train.slots;
        sums.sum.pulses += train.pulses;
    }
}

}  // namespace

void ActivitySums::add(const std::vector<ReadActivity>& reads) {
    for (const ReadActivity& read : reads) {
        const auto attempts = static_cast<std::size_t>(read.attempts);
        if (attempts >= reads_.size()) {
            reads_.resize(attempts + 1);
        }
        ++reads_[attempts];
        load_ += read.load;
        clipped_ += read.clipped;
    }
}

void ActivitySums::add(const UpdateActivity& updates) {
    add(updates.transfer_reads);
    add_trains(updates_, updates.updates);
    add_trains(writes_, updates.transfer_writes);
}

BulkActivity ActivitySums::bulk() const {
    BulkActivity bulk{.updates = updates_, .writes = writes_, .clipped = clipped_};
    std::int64_t all_attempts = 0;
    for (std::int32_t attempts = 0; attempts < std::ssize(reads_); ++attempts) {
        const std::int64_t count = reads_[static_cast<std::size_t>(attempts)];
        bulk.reads[attempts] = count;
        all_attempts += count * attempts;
    }
    bulk.load_per_attempt = all_attempts > 0 ? load_ / static_cast<double>(all_attempts) : 0.0;
    return bulk;
}

}  // namespace crosstile
