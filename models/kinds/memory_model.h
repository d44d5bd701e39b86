#pragma once

#include <functional>

#include "models/base/kinds.h"
#include "models/base/machine_spec.h"
#include "models/base/meters.h"
#include "models/base/transfer.h"

namespace crosstile {

/// Times a transfer and books its meters. Each memory or link gets its own copy, so a lambda keeps
/// that unit's state in what it captures by value.
using Carrier = std::function<Passage(const Transfer& transfer, Usage& usage)>;

struct MemoryDesign {
    Carrier carry;
    Footprint footprint;
    bool uses_addresses = true;  ///< A run is a little quicker if no memory does.
};

/// One of the machine's four memories. A kind may serve as several, with other keys each time.
struct MemorySetup {
    const MemorySpec& spec;  ///< What the config's keys and parts give.
    std::string name;        ///< "local_buffer", "global_buffer", "optimizer_memory" or "dram".
    std::string component;
    std::string prefix;  ///< Of its keys, such as "buffer.global_".
    Meters& meters;

    /// The meter of its bytes, at `byte_energy` and `bandwidth`.
    [[nodiscard]] Meter add_byte_meter() const;
};

/// Chosen by `buffer.kind`, `buffer.global_kind`, `optimizer_memory.kind` and `dram.kind`.
class MemoryModel : public Kind {
public:
    [[nodiscard]] virtual MemoryDesign design(const MemorySetup& setup) const = 0;
};

const MemoryModel& model_of(const MemorySpec& memory);

}  // namespace crosstile
