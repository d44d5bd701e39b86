#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/trace/pipeline_chart.h"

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

}  // namespace crosstile
