#include "models/digital/digital_core.h"

#include "models/base/arithmetic.h"
#include "models/kinds/machine_design.h"

namespace crosstile {

DigitalCore::DigitalCore(const sc_core::sc_module_name& name, const CoreSpec& spec, Probe& probe)
    : DigitalCore(name, design_of({.core = spec}), probe) {}

DigitalCore::DigitalCore(const sc_core::sc_module_name& name,
                         std::shared_ptr<const MachineDesign> design, Probe& probe)
    : Unit(name, probe),
      design_(std::move(design)),
      resource_(probe.add_resource(ResourceKind::core, this->name())) {}

std::optional<Ticks> DigitalCore::serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                        Ticks arrival) {
    const auto* job = find_extension<CoreJob>(payload);
    if (job == nullptr) {
        return std::nullopt;
    }
    if (job->computation != nullptr) {
        job->computation->compute();
    }
    // Each class of each vector starts on a fresh cycle, so a burst costs what its vectors would.
    double cycles = 0.0;
    const CoreSpec& spec = design_->spec.core;
    Usage& usage = fresh_usage();
    for (const OpClass op_class : every<OpClass>()) {
        if (const std::int64_t ops = job->ops[op_class]; ops > 0) {
            const std::int64_t rounds = ceil_div(ops, spec.lanes);
            cycles += static_cast<double>(rounds * spec.cycles[op_class]);
            usage.add(design_->core_meters[op_class], job->repeats * ops, job->repeats * rounds);
        }
    }
    const Service service =
        lanes_.serve(arrival, timebase().ticks(job->repeats * (cycles * spec.cycle)));
    const std::int64_t macs = job->ops[OpClass::mac];
    usage.count(Count::digital_macs, job->repeats * macs);
    usage.count(job->counted_as, job->repeats * (job->ops.sum() - macs));
    probe().book({resource_, envelope.tag, service, usage, design_->meters, envelope.tag.phase});
    envelope.tail = service.end;
    return service.end;
}

}  // namespace crosstile
