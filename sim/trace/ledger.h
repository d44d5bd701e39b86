#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "models/base/timebase.h"
#include "sim/trace/account.h"
#include "sim/trace/interval_union.h"
#include "sim/trace/power_trace.h"
#include "sim/trace/wait.h"

namespace crosstile {

/// Sees every event beside the ledger, as the timeline and the log do.
class Collector {
public:
    virtual ~Collector() = default;
    /// The event's times leave out the work that was set aside, as the report's do.
    virtual void collect(const Booking& event, const Resource& resource) = 0;
    /// Finding out why actors wait slows a run, so a collector must ask for it.
    [[nodiscard]] virtual bool wants_waits() const { return false; }
    virtual void collect_wait(const Wait& /*wait*/, Ticks /*end*/) {}
    /// The mean power in each window, in order. Windows of one power may come as one.
    virtual void collect_power(Ticks /*from*/, Ticks /*to*/, Watts /*power*/) {}
    /// False if it has no use for late steps, so that a run may multiply out its steady state.
    [[nodiscard]] virtual bool needs_every_step() const { return true; }

    Ticks now = 0;  ///< Kept by the ledger: no event that is still to come arrives before this.
};

/// The probe of a run: it books each event to the open account.
class Ledger : public MeterProbe {
public:
    struct Clock {
        std::function<Ticks()> now;
        std::function<Ticks()> horizon;  ///< No booking that is still to come arrives before it.
    };

    Ledger(std::size_t layers, Clock clock)
        : layers_(layers),
          clock_(std::move(clock)),
          tracks_((layers + 1) * PerEnum<Phase, int>::size) {}

    ResourceId add_resource(ResourceKind kind, const std::string& name) override;
    void book(const Booking& event) override;

    void change_power(const PowerChange& change) override;

    /// Sees every booking that is not aside, at its own time.
    std::function<void(const Booking&, ResourceKind)> on_booking;
    /// Call it before the first account is opened. Power is averaged over `window`.
    void set_power(PowerLevels levels, PowerState at_rest, Ticks window);
    void add_collector(Collector& collector) { collectors_.push_back(&collector); }
    [[nodiscard]] bool wants_waits() const;
    /// Passes on a wait that ends now.
    void end_wait(const Wait& wait);
    /// `account` must last until another is opened.
    void open(Account& account);
    /// Books the time that each power domain has spent in its present state.
    void settle_power();
    /// The job has ended, at `end`, and every domain is at rest.
    void close(Ticks end);
    /// No more events come for this step or those before it.
    void close_step(std::int64_t step);

    [[nodiscard]] const std::vector<Resource>& resources() const { return resources_; }

private:
    struct StepSpan {
        std::int64_t step = 0;
        Ticks begin = last_tick;
        Ticks end = 0;
        IntervalUnion busy;
    };

    /// The open steps of one layer and phase, in order.
    struct Track {
        StepSpan* latest = nullptr;  ///< That an event came for.
        std::deque<StepSpan> steps;
    };

    struct DomainState {
        PowerState state;
        Ticks since = 0;
    };

    void spend(std::uint32_t domain, Ticks until);
    void extend(std::size_t layer, const Booking& event);
    static StepSpan& span_of(Track& track, std::int64_t step);
    void pass_on(Booking event, const Resource& resource);

    std::size_t layers_;
    Clock clock_;
    Timebase timebase_;
    Account* account_ = nullptr;
    std::vector<Resource> resources_;
    std::vector<ResourceKind>
        kinds_;                  ///< Theirs again, close enough together to stay in the cache.
    std::vector<Track> tracks_;  ///< By layer and phase; the last layer is the whole.
    std::vector<Collector*> collectors_;
    PowerLevels levels_;
    PowerState at_rest_ = PowerState::on;
    Ticks window_ = 1;
    std::vector<DomainState> domains_;
    std::optional<PowerTrace> power_;  ///< Of the open account, unless it is aside.
    std::optional<Ticks> aside_since_;
    Ticks time_aside_ = 0;
};

}  // namespace crosstile
