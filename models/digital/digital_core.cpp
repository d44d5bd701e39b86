#include "models/digital/digital_core.h"

#include "models/base/arithmetic.h"

namespace crosstile {

DigitalCore::DigitalCore(const sc_core::sc_module_name& name, const CoreSpec& spec, Probe& probe)
    : Unit(name, probe),
      spec_(spec),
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
    Joules energy;
    ItemUses items;
    for (const OpClass op_class : every<OpClass>()) {
        if (const std::int64_t ops = job->ops[op_class]; ops > 0) {
            const std::int64_t rounds = ceil_div(ops, spec_.lanes);
            cycles += static_cast<double>(rounds * spec_.cycles[op_class]);
            items[item_of(op_class)].add(job->repeats * ops, job->repeats * rounds);
            energy += ops * spec_.energy[op_class];
        }
    }
    const Service service =
        lanes_.serve(arrival, timebase().ticks(job->repeats * (cycles * spec_.cycle)));
    const std::int64_t macs = job->ops[OpClass::mac];
    probe().emit({resource_,
                  envelope.tag,
                  service,
                  {{Count::digital_macs, job->repeats * macs},
                   {job->counted_as, job->repeats * (job->ops.sum() - macs)}},
                  {{Component::digital, job->repeats * energy}},
                  0,
                  0,
                  false,
                  &items});
    envelope.tail = service.end;
    return service.end;
}

}  // namespace crosstile
