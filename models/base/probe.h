#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <tuple>

#include "models/base/cost_item.h"
#include "models/base/units.h"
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

struct Tally {
    Count what;
    std::int64_t amount;
};

struct Charge {
    Component component;
    Joules energy;
};

/// One transaction, as the module that served it saw it. The lists last only for the call.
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

/// Where modules report what they did. An event's arrival is never before the current time.
class Probe {
public:
    virtual ~Probe() = default;

    virtual ResourceId add_resource(ResourceKind kind, const std::string& name) = 0;
    virtual void emit(const Event& event) = 0;
};

}  // namespace crosstile
