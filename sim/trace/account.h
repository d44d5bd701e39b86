#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/probe.h"
#include "sim/trace/delay.h"

namespace crosstile {

struct Resource {
    ResourceKind kind;
    std::string name;
};

/// What one phase of a layer did. It holds no energy: that is its meters times their prices.
struct PhaseSums {
    Counts counts;
    Seconds latency;                        ///< The phase's span in each step, summed over steps.
    Seconds busy;                           ///< The part of it in which any resource works for it.
    PerEnum<ResourceKind, Seconds> queued;  ///< Waiting for a resource, summed over transactions.
    MeterSums meters;
    PerEnum<Component, Joules> unmetered;  ///< From a checkpoint that holds energies alone.

    [[nodiscard]] double events_of(CostItem item) const {
        const auto row = static_cast<std::size_t>(item);
        return row < meters.size() ? meters[row].events : 0.0;
    }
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

    /// For the rest of the time, a power domain was at rest.
    struct Domain {
        Seconds on;
        Seconds idle;
        double wakes = 0;
    };

    std::vector<PerEnum<Phase, PhaseSums>> layers;
    PerEnum<Phase, PhaseSums> whole;  ///< Only the spans, which do not add up over layers.
    std::vector<Use> resources;
    std::int64_t transactions = 0;
    std::int64_t samples = 0;
    std::int64_t steps = 0;
    Seconds elapsed;
    std::vector<Domain> domains;
    Seconds ungated;  ///< Of `elapsed`, from a checkpoint without power states: all units were on.
    Watts peak_power;
    Delays critical;
    std::int64_t untimed_steps = 0;  ///< Among `steps`: they take the times of sampled ones.
    double elapsed_variance = 0.0;   ///< That this leaves, in square seconds.
    bool is_aside = false;  ///< No part of the reported run, so the other collectors do not see it.
};

}  // namespace crosstile
