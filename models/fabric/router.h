#pragma once

#include <vector>

#include "models/base/machine_spec.h"
#include "models/fabric/channel.h"
#include "models/transport/unit.h"

namespace crosstile {

enum class Direction : std::uint8_t { east, west, south, north, size };

/// A node of the mesh of clusters, or of the mesh of chips, with its four outgoing links.
class Router : public Unit {
public:
    Router(const sc_core::sc_module_name& name, ResourceKind kind, const LinkSpec& spec,
           Probe& probe);

private:
    struct Link {
        ResourceId resource;
        Channel channel;
    };

    std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                               Ticks arrival) override;

    Joules byte_energy_;
    bool between_chips_;
    std::vector<Link> links_;
};

}  // namespace crosstile
