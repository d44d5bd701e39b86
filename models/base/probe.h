#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <tuple>

#include "models/base/meters.h"
#include "models/base/power.h"
#include "models/base/vocabulary.h"

namespace crosstile {

/// Simulated time, in steps of the kernel's resolution.
using Ticks = std::uint64_t;

/// Whom a request works for. Requests that arrive at one instant are served in this order.
struct Tag {
    std::int64_t step = 0;
    std::uint32_t layer = 0;
    Phase phase = Phase::forward;
    std::int64_t burst = 0;
    std::uint64_t source = 0;
    std::uint32_t node = UINT32_MAX;  ///< Which of the layer's operators; no part of the order.

    friend bool operator<(const Tag& a, const Tag& b) {
        return std::tie(a.step, a.layer, a.phase, a.burst, a.source) <
               std::tie(b.step, b.layer, b.phase, b.burst, b.source);
    }
};

enum class ResourceKind : std::uint8_t {
    tile,
    core,
    local_buffer,
    global_buffer,
    optimizer_memory,
    mesh_link,
    chip_link,
    dma,
    dram,
    size
};

std::string_view name_of(ResourceKind kind);

using ResourceId = std::uint32_t;

struct Service {
    Ticks arrival = 0;
    Ticks start = 0;
    Ticks end = 0;
    Ticks occupied = 0;  ///< How long it kept the next request out; less if the unit is pipelined.
};

/// One transaction, as the module that served it saw it. It lasts only for the call.
struct Booking {
    ResourceId resource;
    const Tag& tag;
    Service service;
    const Usage& usage;
    const Meters& meters;
    Phase priced_as;  ///< A tile prices its work by the kind of read; other units, by the tag.
    std::int64_t bytes_read = 0;
    std::int64_t bytes_written = 0;
    bool is_weights = false;  ///< Those bytes are parameters, not feature maps.

    [[nodiscard]] Joules energy() const { return meters.energy_of(usage, priced_as); }
};

/// Each domain's changes come in the order of their times.
struct PowerChange {
    std::uint32_t domain;  ///< Its number in the machine's PowerController.
    Ticks time;
    PowerState from;
    PowerState to;
};

struct Charge {
    Component component;
    Joules energy;
};

/// A Booking in its released form, with fixed lists of counts and components. They last only for
/// the call. The energy of a component that a kind has added is listed as `digital`.
struct Event {
    ResourceId resource = 0;
    Tag tag;
    Service service;
    std::initializer_list<Tally> counts;
    std::initializer_list<Charge> energy;
    std::int64_t bytes_read = 0;
    std::int64_t bytes_written = 0;
    bool is_weights = false;          ///< Those bytes are parameters, not feature maps.
    const ItemUses* items = nullptr;  ///< From tiles and cores; the others' items are their bytes.
};

/// Where modules report what they did. An arrival is never before Sequencer::horizon().
class Probe {
public:
    virtual ~Probe() = default;

    virtual ResourceId add_resource(ResourceKind kind, const std::string& name) = 0;
    /// Modules call this. Unless it is overridden, it prices the booking and calls emit().
    virtual void book(const Booking& booking);
    virtual void emit(const Event& event) = 0;
    virtual void change_power(const PowerChange& /*change*/) {}
};

/// A probe that takes bookings alone.
class MeterProbe : public Probe {
public:
    void book(const Booking& booking) override = 0;
    /// Throws std::logic_error.
    void emit(const Event& event) final;
};

}  // namespace crosstile
