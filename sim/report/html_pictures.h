#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "models/base/probe.h"

// What the HTML report draws beyond the JSON report. It would swell that one.

namespace crosstile {

struct FloorPlanPicture {
    using Node = std::array<std::int64_t, 2>;  ///< x and y on a mesh.

    struct Use {
        std::string name;
        std::optional<std::uint32_t> layer;  ///< None if several used it.
        double share = 0.0;                  ///< Of the run, for which it was busy.
    };

    std::int64_t tiles_per_chip = 0;
    std::int64_t tiles_per_cluster = 1;
    Node mesh_size{};
    Node centre{};
    std::vector<Node> clusters;  ///< Of one chip; empty if they are too many to draw.
    std::vector<Use> uses;       ///< Of the resources that did any work.
};

struct PipelinePicture {
    struct Lane {
        std::size_t layer = 0;
        Phase phase = Phase::forward;
        std::size_t step = 0;            ///< Counted from the run's first.
        std::vector<std::size_t> edges;  ///< The bins at which work starts and stops, in turn.
    };

    Seconds bin;
    Seconds end;
    std::vector<Lane> lanes;
};

}  // namespace crosstile
