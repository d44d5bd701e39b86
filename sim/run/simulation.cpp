#include "sim/run/simulation.h"

#include <tuple>

#include "sim/run/overflow.h"

namespace crosstile {

Simulation::Simulation(const Target& target, const Platform& platform)
    : target_(target),
      ledger_(target.graph.layers.size(), {[this] { return now(); },
                                           [this] {
                                               // Units that fell asleep before it are told of
                                               // first.
                                               machine_.power().advance(now());
                                               return machine_.sequencer().horizon();
                                           }}),
      own_machine_(platform.hosted != nullptr
                       ? nullptr
                       : std::make_unique<Machine>(sc_core::sc_gen_unique_name("machine"),
                                                   target.costs.design(), target.mapping.plan,
                                                   ledger_)),
      machine_(platform.hosted != nullptr ? *platform.hosted : *own_machine_),
      leaves_machine_(platform.ends_process),
      sources_(target.mapping.matrices.size()),
      critical_path_(target.spec.core.lanes) {
    for (Collector* collector : platform.collectors) {
        ledger_.add_collector(*collector);
    }
    if (is_hosted()) {
        machine_.refit(target.costs.design(), target.mapping.plan, ledger_);
        return;
    }
    for (BridgeBase* bridge : platform.bridges) {
        machine_.attach(*bridge);
    }
    if (platform.bridges.empty()) {
        machine_.sequencer().run_ahead_of_kernel();
    } else {
        machine_.sequencer().pause_kernel_when_idle();
    }
}

Simulation::~Simulation() {
    machine_.sequencer().set_watcher(nullptr);
    if (leaves_machine_) {
        std::ignore = own_machine_.release();
    }
}

Driver& Simulation::add_driver(const Program& program) {
    return drivers_.emplace_back(target_, program, sources_, machine_);
}

const std::vector<HeldUnit>& Simulation::units() const {
    return units_ ? *units_ : units_.emplace(held_units(machine_.power(), drivers_));
}

void Simulation::open(Account& account) {
    if (!std::exchange(has_run_, true)) {
        ledger_.set_power(
            StaticPower(target_.costs, target_.mapping.plan, target_.mapping.layout, units())
                .levels(),
            target_.spec.power.at_rest(),
            Timebase().ticks(Seconds(target_.config.hardware.power.window)));
        // No key stands behind the time of a bridge's target.
        if (machine_.bridges().empty()) {
            machine_.sequencer().set_watcher(&critical_path_);
            ledger_.on_booking = [this](const Booking& booking, ResourceKind kind) {
                critical_path_.book(booking, kind);
            };
        }
    }
    ledger_.open(account);
    critical_path_.restart(now());
    critical_before_ = account.critical;
}

void Simulation::settle(Account& account) {
    machine_.power().advance(now());
    ledger_.settle_power();
    account.critical = critical_before_;
    account.critical += critical_path_.delays();
}

void Simulation::run(Driver& driver, Job job, Account& account) {
    open(account);
    account.steps += job.steps;
    account.samples += job.steps * job.batch;
    job.on_step_done = [this, also = std::move(job.on_step_done)](std::int64_t step) {
        ledger_.close_step(step);
        if (also) {
            also(step);
        }
    };
    for (std::size_t matrix = 0; matrix < sources_.size(); ++matrix) {
        for (ActivitySource* source : sources_[matrix]) {
            source->set_vectors_per_step(job.batch *
                                         target_.mapping.matrices[matrix].vectors_per_sample);
        }
    }
    Driver::WaitListener on_wait_end;
    if (ledger_.wants_waits()) {
        on_wait_end = [this](const Wait& wait) { ledger_.end_wait(wait); };
    }
    driver.start(std::move(job), std::move(on_wait_end));
    run_kernel(account);
    driver.check_finished();
}

void Simulation::use_every_tile(TileOperation operation, Account& account,
                                std::vector<std::vector<UpdateActivity>>* reads) {
    struct Unheard : CommandListener {
        void on_done(Command& /*command*/) override {}
    } listener;
    open(account);
    for (std::size_t index = 0; index < sources_.size(); ++index) {
        const MappedMatrix& matrix = target_.mapping.matrices[index];
        for (std::size_t tile = 0; tile < matrix.placement.size(); ++tile) {
            const std::size_t block = tile % matrix.blocks.size();
            Command& command = machine_.sequencer().allocate();
            command.envelope.tag = {
                .layer = static_cast<std::uint32_t>(target_.graph.nodes[matrix.users[0]].layer),
                .burst = static_cast<std::int64_t>(tile),
                .source = index};
            command.tile_job.fields() = {
                .operation = operation,
                .shape = matrix.blocks[block].shape,
                .source = sources_[index][block],
                .precision = matrix.precision.get(),
                .activity = reads == nullptr ? nullptr : &(*reads)[index][block]};
            const Path& path = machine_.to_tile(matrix.placement[tile]);
            machine_.power().hold(*path[0].domain, now());
            machine_.sequencer().issue(command, path, listener);
        }
    }
    run_kernel(account);
    ledger_.close_step(0);
}

Account Simulation::charge(BulkWork& work) {
    Account account{.is_aside = true};
    open(account);
    work.issue(machine_.sequencer());
    run_kernel(account);
    ledger_.close_step(0);
    return account;
}

void Simulation::run_kernel(Account& account) {
    Sequencer& sequencer = machine_.sequencer();
    const Ticks begin = sequencer.now();
    if (is_hosted()) {
        sequencer.wait_until_idle();
    } else if (!sequencer.is_idle()) {
        sc_core::sc_start();
    }
    refusing_overflow(target_.config, [&] { sequencer.rethrow_error(); });
    const Ticks end = std::max(sequencer.last_active(), begin);
    account.elapsed += Timebase().seconds(end - begin);
    machine_.power().rest(end);
    ledger_.close(end);
    settle(account);
}

}  // namespace crosstile
