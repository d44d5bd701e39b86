#pragma once

#include <deque>
#include <map>

#include "models/base/machine_spec.h"
#include "models/base/timebase.h"

namespace crosstile {

/// Units that are gated together: a tile with its arrays, a core, a memory, a router, or all links
/// between chips.
struct PowerDomain {
    std::uint32_t number = 0;
    ResourceKind kind = ResourceKind::tile;
    std::int64_t index = 0;  ///< Of the tile, the cluster or the chip; for a router, of its node.
    PowerState state = PowerState::on;
    std::int64_t holders = 0;
    Ticks awake_at = 0;  ///< It serves no request before this.
    Ticks idle_since = 0;
};

/// Gates the domains of one machine. Whoever sends work holds the domains that it needs, so power
/// states follow the schedule and not the length of the simulation's bursts.
class PowerController {
public:
    /// Forgets all domains. `probe` hears of every change of state.
    void reset(const PowerSpec& spec, Probe& probe);
    /// Adds it at its first use.
    PowerDomain& domain(ResourceKind kind, std::int64_t index);
    [[nodiscard]] const std::deque<PowerDomain>& domains() const { return domains_; }
    [[nodiscard]] bool gates() const { return spec_.gating != Gating::none; }

    // The times of these calls must not fall.
    void hold(PowerDomain& domain, Ticks now);
    void release(PowerDomain& domain, Ticks now);
    /// Puts to sleep what has been idle for long enough by then.
    void advance(Ticks now) {
        if (!sleepers_.empty() && sleepers_.front().due <= now) {
            put_to_sleep(now);
        }
    }
    /// Brings every domain to rest, as between two jobs.
    void rest(Ticks now);

private:
    struct Sleeper {
        PowerDomain* domain;
        Ticks due;
    };

    void put_to_sleep(Ticks now);
    void change(PowerDomain& domain, PowerState state, Ticks time);

    PowerSpec spec_;
    Probe* probe_ = nullptr;
    Ticks threshold_ = 0;
    Ticks wake_time_ = 0;
    std::deque<PowerDomain> domains_;
    std::map<std::pair<ResourceKind, std::int64_t>, PowerDomain*> by_unit_;
    std::deque<Sleeper> sleepers_;  ///< In the order of their times; some have been held since.
};

}  // namespace crosstile
