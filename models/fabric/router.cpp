#include "models/fabric/router.h"

#include "models/kinds/machine_design.h"

namespace crosstile {

Router::Router(const sc_core::sc_module_name& name, ResourceKind kind, const LinkSpec& spec,
               Probe& probe)
    : Router(name, kind, design_of({.noc = spec, .link = spec}), probe) {}

Router::Router(const sc_core::sc_module_name& name, ResourceKind kind,
               std::shared_ptr<const MachineDesign> design, Probe& probe)
    : Unit(name, probe),
      design_(std::move(design)),
      count_(kind == ResourceKind::chip_link ? Count::link_byte_hops : Count::noc_byte_hops) {
    const NetworkDesign& network = design_->network(kind);
    for (const std::string& exit : network.exits) {
        links_.push_back(
            {probe.add_resource(kind, std::string(this->name()) + "." + exit), network.carry});
    }
}

std::optional<Ticks> Router::serve(tlm::tlm_generic_payload& /*payload*/, Envelope& envelope,
                                   Ticks arrival) {
    if (envelope.exit >= links_.size()) {
        return std::nullopt;
    }
    Link& link = links_[envelope.exit];
    Usage& usage = fresh_usage();
    const Passage passage = link.carry({arrival, envelope.bytes}, usage);
    usage.count(count_, envelope.bytes);
    probe().book(
        {link.resource, envelope.tag, passage.service, usage, design_->meters, envelope.tag.phase});
    return envelope.pass(passage);
}

}  // namespace crosstile
