#pragma once

#include <memory>

#include "models/base/machine_spec.h"
#include "models/transport/unit.h"

namespace crosstile {

struct MachineDesign;

/// What computes a job's values in functional mode.
class Computation {
public:
    virtual ~Computation() = default;
    virtual void compute() = 0;
};

/// The same operations for each of a run of vectors.
struct CoreJob {
    OpCounts ops;
    std::int64_t repeats = 1;
    Count counted_as = Count::digital_ops;  ///< For all but the class `mac`.
    Computation* computation = nullptr;
};

/// Runs one job at a time, and knows no operator by name.
class DigitalCore : public Unit {
public:
    DigitalCore(const sc_core::sc_module_name& name, const CoreSpec& spec, Probe& probe);
    /// As one of a machine's units, which share its design.
    DigitalCore(const sc_core::sc_module_name& name, std::shared_ptr<const MachineDesign> design,
                Probe& probe);

private:
    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;

    std::shared_ptr<const MachineDesign> design_;
    ResourceId resource_;
    Server lanes_;
};

}  // namespace crosstile
