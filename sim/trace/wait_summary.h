#pragma once

#include <map>

#include "sim/trace/ledger.h"

namespace crosstile {

/// Adds up how long each layer's phases sat idle, by the reason.
class WaitSummary : public Collector {
public:
    void collect(const Booking& /*event*/, const Resource& /*resource*/) override {}
    [[nodiscard]] bool wants_waits() const override { return true; }
    void collect_wait(const Wait& wait, Ticks end) override {
        sums_[{wait.layer, wait.phase, wait.cause, wait.other_layer, wait.other_phase}] +=
            Timebase().seconds(end - wait.since);
    }

    [[nodiscard]] std::vector<std::pair<Wait, Seconds>> sums() const {
        std::vector<std::pair<Wait, Seconds>> all;
        for (const auto& [reason, time] : sums_) {
            all.emplace_back(std::apply([](auto... fields) { return Wait{fields...}; }, reason),
                             time);
        }
        return all;
    }

private:
    std::map<std::tuple<std::uint32_t, Phase, Wait::Cause, std::uint32_t, Phase>, Seconds> sums_;
};

}  // namespace crosstile
