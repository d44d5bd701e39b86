#include "sim/run/sampled_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/run/overflow.h"
#include "sim/trace/account_sums.h"

namespace crosstile {
namespace {

std::int64_t attempts_of(const std::vector<ReadActivity>& reads) {
    std::int64_t attempts = 0;
    for (const ReadActivity& read : reads) {
        attempts += read.attempts;
    }
    return attempts;
}

std::int64_t slots_of(const std::vector<PulseActivity>& trains) {
    std::int64_t slots = 0;
    for (const PulseActivity& train : trains) {
        slots += train.slots;
    }
    return slots;
}

}  // namespace

// Steps are chosen when a tile first asks for their activity, so there must be a tile. Tokens
// differ in their work on the cache and the experts, of which the logs say nothing.
bool SampledJob::suits(const Driver& driver, const Job& job) {
    const std::vector<Actor>& actors = driver.program().actors;
    return job.steps >= StepSampler::least_steps && job.tokens == nullptr &&
           std::ranges::any_of(actors, [&](const Actor& actor) {
               return driver.target().tiles_of(actor) != nullptr;
           });
}

SampledJob::SampledJob(Simulation& simulation, Driver& driver, Job& job, Account& account)
    : simulation_(simulation),
      driver_(driver),
      account_(account),
      steps_(job.steps),
      batch_(job.batch),
      sampler_(job.steps),
      untimed_(driver.program().actors.size()) {
    driver.forget_firings();  // or a resumed run would share the work otherwise
    job.on_step_done = [this](std::int64_t /*step*/) {
        simulation_.settle(account_);
        sampler_.observe(Timebase().seconds(simulation_.now()), account_);
    };
    if (job.on_progress) {
        job.on_progress = [this, show = std::move(job.on_progress)](double of_timed) {
            const double untimed =
                static_cast<double>(sampler_.untimed_steps()) / static_cast<double>(steps_);
            show(untimed + of_timed * (1 - untimed));
        };
    }
}

// An actor's tiles work side by side. A step of several logs is judged by its first.
StepWork SampledJob::work_of(const ActivityLog& log) const {
    const Target& target = driver_.target();
    StepWork work;
    for (ActorId id = 0; id < log.actors.size(); ++id) {
        const MappedMatrix* matrix = target.tiles_of(driver_.program().actors[id]);
        if (matrix == nullptr) {
            continue;
        }
        const MachineDesign& design = target.costs.design_of(matrix->grade);
        const Seconds read_time = design.tile.read_interval(matrix->blocks[0].shape);
        Seconds longest;
        for (const auto& [reads, updates] : log.actors[id]) {
            const std::int64_t attempts = attempts_of(reads) + attempts_of(updates.transfer_reads);
            const std::int64_t slots =
                slots_of(updates.updates) + slots_of(updates.transfer_writes);
            longest =
                std::max(longest, attempts * read_time + slots * design.spec.tile.pulse.slot_time);
            work.transfers += std::ssize(updates.transfer_writes);
        }
        work.on_tiles += longest;
    }
    work.on_tiles =
        static_cast<double>(batch_) / static_cast<double>(log.samples.size()) * work.on_tiles;
    return work;
}

bool SampledJob::admits(const ActivityLog& log) {
    if (log.samples.begin == 0) {
        is_step_timed_ = sampler_.choose(work_of(log), driver_.steps_begun());
        driver_.stop_after(steps_ - sampler_.untimed_steps());
    }
    for (ActorId id = 0; !is_step_timed_ && id < log.actors.size(); ++id) {
        untimed_[id].resize(log.actors[id].size());
        for (std::size_t block = 0; block < untimed_[id].size(); ++block) {
            untimed_[id][block].add(log.actors[id][block].reads);
            untimed_[id][block].add(log.actors[id][block].updates);
        }
    }
    return is_step_timed_;
}

void SampledJob::finish() {
    if (sampler_.untimed_steps() == 0) {
        return;
    }
    BulkWork work(driver_);
    work.add_measured({steps_ - sampler_.untimed_steps(), steps_}, batch_, untimed_);
    const Account charged = simulation_.charge(work);
    add_work(account_, charged);
    refusing_overflow(driver_.target().config, [&] { sampler_.finish(account_); });
}

void add_sampling_notes(const Program& program, const Account& account, RunReport& report) {
    if (account.untimed_steps == 0) {
        return;
    }
    report.untimed_steps = account.untimed_steps;
    report.latency_margin = Seconds(2 * std::sqrt(account.elapsed_variance));
    const std::int64_t timed = account.steps - account.untimed_steps;
    report.assumptions.push_back(fmt::format(
        "The timing is sampled: {} of the {} steps ({:.1f}%) were timed, which gives the latency "
        "within {:.2f}% with 95% confidence. Every step's values are computed and its activity is "
        "counted. simulation.sampling=false times every step.",
        timed, account.steps,
        100.0 * static_cast<double>(timed) / static_cast<double>(account.steps),
        100 * (report.latency_margin / account.elapsed)));
    if (std::ranges::any_of(program.actors, [](const Actor& actor) { return actor.lanes > 1; })) {
        report.assumptions.emplace_back(
            "In the other steps, the split of work between replicas or cores is estimated.");
    }
}

}  // namespace crosstile
