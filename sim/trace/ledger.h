#pragma once

#include <deque>
#include <optional>

#include "models/transport/timebase.h"
#include "sim/report/run_report.h"
#include "sim/trace/interval_union.h"
#include "sim/trace/wait.h"

namespace crosstile {

struct Resource {
    ResourceKind kind;
    std::string name;
};

/// Sees every event beside the ledger, as the timeline and the log do.
class Collector {
public:
    virtual ~Collector() = default;
    /// The event's times leave out the work that was set aside, as the report's do.
    virtual void collect(const Event& event, const Resource& resource) = 0;
    /// Finding out why actors wait slows a run, so a collector must ask for it.
    [[nodiscard]] virtual bool wants_waits() const { return false; }
    virtual void collect_wait(const Wait& /*wait*/, Ticks /*end*/) {}
    /// False if it has no use for late steps, so that a run may multiply out its steady state.
    [[nodiscard]] virtual bool needs_every_step() const { return true; }

    Ticks now = 0;  ///< Kept by the ledger: no event that is still to come arrives before this.
};

/// The sums for some work. It grows with layers and resources, not with events.
struct Account {
    struct Use {
        Ticks occupied = 0;
        std::int64_t bytes_read = 0;
        std::int64_t bytes_written = 0;
        std::int64_t weight_bytes_read = 0;  ///< Among those.
        std::int64_t weight_bytes_written = 0;
        std::optional<std::uint32_t> layer;  ///< The first that used it.
        bool is_shared = false;
    };

    std::vector<PerEnum<Phase, PhaseRecord>> layers;
    PerEnum<Phase, PhaseRecord> whole;  ///< Only the spans, which do not add up over layers.
    std::vector<Use> resources;
    std::int64_t transactions = 0;
    std::int64_t samples = 0;
    std::int64_t steps = 0;
    Seconds elapsed;
    bool is_aside = false;  ///< No part of the reported run, so the other collectors do not see it.
};

/// The probe of a run: it books each event to the open account.
class Ledger : public Probe {
public:
    explicit Ledger(std::size_t layers)
        : layers_(layers), spans_((layers + 1) * PerEnum<Phase, int>::size) {}

    ResourceId add_resource(ResourceKind kind, const std::string& name) override;
    void emit(const Event& event) override;

    void add_collector(Collector& collector) { collectors_.push_back(&collector); }
    [[nodiscard]] bool wants_waits() const;
    /// Passes on a wait that ends now.
    void end_wait(const Wait& wait);
    /// `account` must last until another is opened.
    void open(Account& account);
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

    void extend(std::size_t layer, const Event& event);
    void pass_on(Event event, const Resource& resource);

    std::size_t layers_;
    Timebase timebase_;
    Account* account_ = nullptr;
    std::vector<Resource> resources_;
    std::vector<std::deque<StepSpan>> spans_;  ///< By layer and phase; the last layer is the whole.
    std::vector<Collector*> collectors_;
    std::optional<Ticks> aside_since_;
    Ticks time_aside_ = 0;
};

}  // namespace crosstile
