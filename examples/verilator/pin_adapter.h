#pragma once

#include <Vbound_manager.h>
#include <Vbound_manager_bound_manager.h>
#include <models/analog/bound_checker.h>
#include <verilated_vcd_c.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

/// Turns each check into cycles on the RTL's pins, and returns the values that came out and the
/// cycles that it counted. The block's clock runs only during a check; the tile then books those
/// cycles as it books its other stages' times.
class PinAdapter : public crosstile::BoundChecker {
public:
    static constexpr std::int64_t lanes = Vbound_manager_bound_manager::LANES;

    /// The stage behind the block takes each beat `stalls` cycles late. `vcd`, unless it is empty,
    /// gets the pins' first cycles.
    explicit PinAdapter(int stalls = 0, const std::string& vcd = "") : stalls_(stalls) {
        if (!vcd.empty()) {
            context_.traceEverOn(true);
            trace_ = std::make_unique<VerilatedVcdC>();
            pins_.trace(trace_.get(), 1);
            trace_->open(vcd.c_str());
        }
        pins_.rst = 1;
        tick();
        pins_.rst = 0;
    }
    ~PinAdapter() override {
        Verilated::threadContextp(&context_);  // a model unregisters from the thread's context
        pins_.final();
    }

    crosstile::BoundCheck check(float* outputs, std::int64_t count, float bound,
                                bool tests_negative) override {
        std::memcpy(&pins_.bound, &bound, sizeof(bound));
        pins_.test_negative = tests_negative;
        std::int64_t sent = 0;
        std::int64_t taken = 0;
        // What the last check left on the output goes as this one's first beat comes in.
        int stalls_left = 0;
        for (std::int32_t cycles = 1; cycles < most_cycles; ++cycles) {
            offer(outputs, sent, count);
            pins_.out_ready = stalls_left == 0;
            const bool is_held = pins_.out_valid && !pins_.out_ready;
            sent += tick() ? lanes : 0;
            if (is_held) {
                --stalls_left;
            } else if (pins_.out_valid && taken < count) {
                std::memcpy(outputs + taken, pins_.out_data.data(),
                            std::min(lanes, count - taken) * sizeof(float));
                taken += lanes;
                stalls_left = stalls_;
            }
            if (pins_.out_valid && pins_.out_last && taken >= count && stalls_left == 0) {
                total_cycles += cycles;
                return {static_cast<std::int32_t>(pins_.clipped), pins_.saturated != 0, cycles};
            }
        }
        throw std::runtime_error("the RTL never finished a vector");
    }

    std::int64_t total_cycles = 0;

private:
    static constexpr std::int32_t most_cycles = 1'000'000;
    static constexpr std::uint64_t traced_ps = 2'000'000;

    void offer(const float* outputs, std::int64_t first, std::int64_t count) {
        const std::int64_t used = std::min(lanes, count - first);
        pins_.in_valid = used > 0;
        if (used > 0) {
            pins_.in_first = first == 0;
            pins_.in_last = first + used == count;
            pins_.in_mask = UINT64_MAX >> (64 - used);
            std::memcpy(pins_.in_data.data(), outputs + first, used * sizeof(float));
        }
    }

    /// One cycle of 1 ns. Returns whether the block took a beat at the rising edge.
    bool tick() {
        half_cycle(0);
        const bool is_taken = pins_.in_valid && pins_.in_ready;
        half_cycle(1);
        return is_taken;
    }
    void half_cycle(int level) {
        pins_.clk = level;
        pins_.eval();
        if (trace_ && context_.time() < traced_ps) {
            trace_->dump(context_.time());
        }
        context_.timeInc(500);
    }

    int stalls_;
    VerilatedContext context_;
    Vbound_manager pins_{&context_};
    std::unique_ptr<VerilatedVcdC> trace_;
};
