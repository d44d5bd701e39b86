#pragma once

#include <vector>

#include "models/base/prefetch.h"
#include "models/chip/power_controller.h"
#include "models/digital/digital_core.h"
#include "models/tile/tile.h"

namespace crosstile {

/// One unit on a command's way.
struct Stop {
    UnitPort* port = nullptr;
    tlm::tlm_command access = tlm::TLM_IGNORE_COMMAND;
    std::uint8_t exit = 0;
    PowerDomain* domain = nullptr;
};

using Path = std::vector<Stop>;

struct Command;

class CommandListener {
public:
    virtual ~CommandListener() = default;
    virtual void on_done(Command& command) = 0;
};

/// A pooled payload with its extensions. It visits the units of its path in turn.
struct alignas(64) Command {
    Command() {
        payload.set_extension(&envelope);
        payload.set_extension(&core_job);
        payload.set_extension(&tile_job);
    }
    ~Command() {
        // The payload would delete them.
        payload.clear_extension(&envelope);
        payload.clear_extension(&core_job);
        payload.clear_extension(&tile_job);
    }
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;

    /// Fetches what every move reads, which is kept at the front.
    void prefetch() const {
        crosstile::prefetch<128>(this);
        crosstile::prefetch<96>(&payload);
    }

    const Stop* next = nullptr;
    const Stop* end = nullptr;
    CommandListener* listener = nullptr;
    std::size_t number = 0;  ///< In its pool.
    Extension<Envelope> envelope;
    tlm::tlm_generic_payload payload;
    Extension<CoreJob> core_job;
    Extension<TileJob> tile_job;
};

}  // namespace crosstile
