#include "sim/run/replay.h"

#include <algorithm>

#include "sim/run/sampled_job.h"

namespace crosstile {
namespace {

/// Hands logs from the values to the machine, in order.
class LogQueue {
public:
    LogQueue(ValuesAhead& values, ThreadPool& pool) : values_(values), pool_(pool) {
        if (pool.size() > 1) {
            has_ended_ = false;
            pool.start([this] { produce(); });
        }
    }
    ~LogQueue() {
        is_abandoned_ = true;
        pool_.notify();
        pool_.help_until([this] { return has_ended_.load(); });
    }
    LogQueue(const LogQueue&) = delete;
    LogQueue& operator=(const LogQueue&) = delete;

    /// Nothing after the last. Throws what the values threw in its place.
    std::optional<ActivityLog> take() {
        if (pool_.size() == 1) {
            return values_.is_done() ? std::nullopt : std::optional(values_.advance());
        }
        pool_.help_until([this] { return made_ > taken_ || has_ended_; });
        if (made_ > taken_) {
            ActivityLog log = std::move(ring_[taken_ % ring_.size()]);
            ++taken_;
            pool_.notify();
            return log;
        }
        if (error_) {
            std::rethrow_exception(error_);
        }
        return std::nullopt;
    }

private:
    void produce() {
        try {
            while (!values_.is_done() && !is_abandoned_) {
                ring_[made_ % ring_.size()] = values_.advance();
                ++made_;
                pool_.notify();
                pool_.help_until([this] { return made_ - taken_ < ring_.size() || is_abandoned_; });
            }
        } catch (...) {
            error_ = std::current_exception();
        }
        ThreadPool& pool = pool_;  // the queue may be gone after the next line
        has_ended_ = true;
        pool.notify();
    }

    ValuesAhead& values_;
    ThreadPool& pool_;
    std::array<ActivityLog, 3> ring_;
    std::atomic<std::size_t> made_ = 0;
    std::atomic<std::size_t> taken_ = 0;
    std::atomic<bool> is_abandoned_ = false;
    std::atomic<bool> has_ended_ = true;
    std::exception_ptr error_;
};

/// The logs that some tile has yet to read.
class OpenLogs {
public:
    /// The machine's steps are those that `sampled` admits, or all if it is null.
    OpenLogs(ValuesAhead& values, ThreadPool& pool, const Job& job, SampledJob* sampled)
        : queue_(values, pool),
          sampled_(sampled),
          first_step_(job.first_step),
          samples_each_(values.samples_at_once()),
          logs_per_step_(ceil_div(job.batch, samples_each_)) {}

    /// It is valid until the next call.
    ActivityLog& at(std::int64_t step, std::int64_t sample) {
        for (; !logs_.empty() && logs_.front().unread == 0; ++first_) {
            logs_.pop_front();
        }
        const auto index = static_cast<std::size_t>((step - first_step_) * logs_per_step_ +
                                                    sample / samples_each_ - first_);
        while (logs_.size() <= index) {
            std::optional<ActivityLog> log = queue_.take();
            if (!log) {
                throw std::logic_error("a tile asked for the activity of a sample outside its job");
            }
            if (sampled_ == nullptr || sampled_->admits(*log)) {
                logs_.push_back(std::move(*log));
            }
        }
        return logs_[index];
    }

    /// The values of samples that no tile asked about.
    void finish() {
        while (queue_.take()) {
        }
    }

private:
    LogQueue queue_;
    SampledJob* sampled_;
    std::int64_t first_step_;
    std::int64_t samples_each_;
    std::int64_t logs_per_step_;
    std::deque<ActivityLog> logs_;
    std::int64_t first_ = 0;
};

/// One block's activity, out of the logs.
class Replay : public ActivitySource {
public:
    /// `actors` are those that use the block's matrix.
    Replay(OpenLogs& logs, const Program& program, const std::vector<ActorId>& actors,
           std::size_t block)
        : logs_(logs), program_(program), actors_(actors), block_(block) {}

    void set_vectors_per_step(std::int64_t /*vectors*/) override {}

    void read(ReadDirection direction, const BurstPosition& burst, Vectors<const float> /*inputs*/,
              Vectors<float> /*outputs*/, std::vector<ReadActivity>& activity) override {
        const ActorId id = actor_of(
            direction == ReadDirection::forward ? ActorKind::forward : ActorKind::backward, burst);
        const std::int64_t firings = program_.actors[id].firings;
        for (std::int64_t first = burst.first; first < burst.first + burst.count;) {
            ActivityLog& log = logs_.at(burst.step, first / firings);
            const std::vector<ReadActivity>& reads = log.actors[id][block_].reads;
            const std::int64_t each = std::ssize(reads) > log.samples.size() * firings ? 2 : 1;
            const std::int64_t count =
                std::min(burst.first + burst.count, log.samples.end * firings) - first;
            const auto from = reads.begin() + (first - log.samples.begin * firings) * each;
            activity.insert(activity.end(), from, from + count * each);
            log.unread -= count;
            first += count;
        }
    }

    void update(const BurstPosition& burst, Vectors<const float> /*x*/, Vectors<const float> /*d*/,
                double /*learning_rate*/, UpdateActivity& activity) override {
        const ActorId id = actor_of(ActorKind::update, burst);
        ActivityLog& log = logs_.at(burst.step, 0);
        const UpdateActivity& all = log.actors[id][block_].updates;
        const auto groups =
            all.updates.size() /
            static_cast<std::size_t>(log.samples.size() * program_.actors[id].firings);
        const std::size_t begin = static_cast<std::size_t>(burst.first) * groups;
        auto transfer = static_cast<std::size_t>(
            std::lower_bound(all.transfer_after.begin(), all.transfer_after.end(), begin) -
            all.transfer_after.begin());
        for (std::size_t index = begin;
             index < begin + static_cast<std::size_t>(burst.count) * groups; ++index) {
            activity.updates.push_back(all.updates[index]);
            for (; transfer < all.transfer_after.size() && all.transfer_after[transfer] == index;
                 ++transfer) {
                activity.add_transfer(all.transfer_reads[transfer], all.transfer_writes[transfer]);
            }
        }
        for (auto line =
                 std::ranges::lower_bound(all.refreshes, begin, {}, &RefreshActivity::after);
             line != all.refreshes.end() && line->after < begin + activity.updates.size(); ++line) {
            activity.refreshes.push_back(*line);
            activity.refreshes.back().after -= begin;
        }
        log.unread -= burst.count;
    }

    void end_step(std::int64_t step, UpdateActivity& activity) override {
        ActivityLog& log = logs_.at(step, 0);
        activity = std::move(log.actors[actors_.back()][block_].updates);
        --log.unread;
    }

private:
    [[nodiscard]] ActorId actor_of(ActorKind kind, const BurstPosition& burst) const {
        return *std::find_if(actors_.begin(), actors_.end(), [&](ActorId id) {
            return program_.actors[id].kind == kind &&
                   program_.actors[id].node == static_cast<NodeId>(burst.user);
        });
    }

    OpenLogs& logs_;
    const Program& program_;
    const std::vector<ActorId>& actors_;
    std::size_t block_;
};

/// Makes replays the simulation's sources while it lives.
class ReplayedSources {
public:
    ReplayedSources(std::span<std::vector<ActivitySource*>> sources, OpenLogs& logs,
                    const Program& program)
        : sources_(sources), own_(sources.begin(), sources.end()), actors_(sources.size()) {
        for (ActorId id = 0; id < program.actors.size(); ++id) {
            if (const auto matrix = program.actors[id].matrix) {
                actors_[*matrix].push_back(id);
            }
        }
        for (std::size_t matrix = 0; matrix < sources.size(); ++matrix) {
            for (std::size_t block = 0; block < sources[matrix].size(); ++block) {
                sources[matrix][block] =
                    &replays_.emplace_back(logs, program, actors_[matrix], block);
            }
        }
    }
    ~ReplayedSources() {
        for (std::size_t matrix = 0; matrix < sources_.size(); ++matrix) {
            sources_[matrix].swap(own_[matrix]);
        }
    }
    ReplayedSources(const ReplayedSources&) = delete;
    ReplayedSources& operator=(const ReplayedSources&) = delete;

private:
    std::span<std::vector<ActivitySource*>> sources_;
    ActivitySources own_;
    std::vector<std::vector<ActorId>> actors_;  ///< By matrix.
    std::deque<Replay> replays_;
};

}  // namespace

void run_with_values_ahead(Simulation& simulation, Driver& driver, ProgramValues& values,
                           NetworkState& state, Job job, Account& account, bool may_sample) {
    ValuesAhead ahead(driver.target(), values, state, job);
    job.on_step_done = nullptr;
    const auto sampled = may_sample && SampledJob::suits(driver, job)
                             ? std::make_unique<SampledJob>(simulation, driver, job, account)
                             : nullptr;
    OpenLogs logs(ahead, state.pool(), job, sampled.get());
    const ReplayedSources sources(simulation.sources(), logs, values.program());
    simulation.run(driver, std::move(job), account);
    logs.finish();
    if (sampled) {
        sampled->finish();
    }
}

}  // namespace crosstile
