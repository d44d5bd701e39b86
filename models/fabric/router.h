#pragma once

#include <vector>

#include "models/compat/channel.h"
#include "models/kinds/network_model.h"
#include "models/transport/unit.h"

namespace crosstile {

struct MachineDesign;

/// The exits of a router of the built-in mesh.
enum class Direction : std::uint8_t { east, west, south, north, size };

/// A node of the network of clusters, or of that of chips, with its outgoing links.
class Router : public Unit {
public:
    Router(const sc_core::sc_module_name& name, ResourceKind kind, const LinkSpec& spec,
           Probe& probe);
    /// As one of a machine's units, which share its design.
    Router(const sc_core::sc_module_name& name, ResourceKind kind,
           std::shared_ptr<const MachineDesign> design, Probe& probe);

private:
    struct Link {
        ResourceId resource;
        Carrier carry;
    };

    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;

    std::shared_ptr<const MachineDesign> design_;
    Count count_;
    std::vector<Link> links_;
};

}  // namespace crosstile
