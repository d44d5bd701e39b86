#pragma once

#include "models/base/floor_plan.h"
#include "models/kinds/memory_model.h"

namespace crosstile {

/// One link on a route: the router that it leaves, and which of that router's links it is.
struct Hop {
    Point router;
    std::uint8_t exit = 0;
};

struct NetworkDesign {
    std::vector<std::string> exits;  ///< The names of a router's outgoing links.
    /// Between two different nodes. Routers stand at the points of the grid.
    std::function<std::vector<Hop>(const Grid& grid, Point from, Point to)> route;
    Carrier carry;        ///< One link.
    Footprint footprint;  ///< One router; or one chip's interfaces to other chips.
};

/// The network of a chip's clusters, or that of a board's chips.
struct NetworkSetup {
    const LinkSpec& spec;  ///< What the config's keys and parts give.
    std::string name;      ///< "noc" or "link": its component, and the section of its keys.
    Meters& meters;

    /// The meter of its byte hops, at `byte_energy` and `bandwidth`.
    [[nodiscard]] Meter add_byte_meter() const;
};

/// Chosen by `noc.kind` and `link.kind`.
class NetworkModel : public Kind {
public:
    [[nodiscard]] virtual NetworkDesign design(const NetworkSetup& setup) const = 0;
};

const NetworkModel& model_of(const LinkSpec& link);

}  // namespace crosstile
