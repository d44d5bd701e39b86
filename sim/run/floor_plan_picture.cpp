#include "sim/run/floor_plan_picture.h"

#include "models/base/timebase.h"

namespace crosstile {

FloorPlanPicture floor_plan_picture(const FloorPlan& plan, const std::vector<Resource>& resources,
                                    const Account& account) {
    constexpr std::int64_t most_drawn_clusters = 16384;
    const Grid mesh = plan.mesh();
    FloorPlanPicture picture{plan.tiles_per_chip,
                             plan.tiles_per_cluster,
                             {mesh.width(), mesh.height()},
                             {mesh.centre().x, mesh.centre().y}};
    if (plan.clusters_per_chip() <= most_drawn_clusters) {
        for (std::int64_t cluster = 0; cluster < plan.clusters_per_chip(); ++cluster) {
            picture.clusters.push_back({mesh.at(cluster).x, mesh.at(cluster).y});
        }
    }
    const Timebase timebase;
    for (std::size_t id = 0; id < account.resources.size(); ++id) {
        if (const Account::Use& use = account.resources[id]; use.occupied > 0) {
            picture.uses.push_back(
                {resources[id].name, use.is_shared ? std::nullopt : use.layer,
                 timebase.seconds(use.occupied).value() / account.elapsed.value()});
        }
    }
    return picture;
}

}  // namespace crosstile
