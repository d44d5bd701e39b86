#include "sim/compile/search/arrangement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace crosstile {
namespace {

class Annealer {
public:
    Annealer(const Mapping& mapping, const Traffic& traffic)
        : mapping_(mapping),
          plan_(mapping.plan),
          mesh_(plan_.mesh()),
          links_(static_cast<std::size_t>(4 * plan_.chips * mesh_.width() * mesh_.height()), 0.0) {
        std::vector<std::int64_t> usable = clusters_of_part(mapping);
        // In the order of their places, so that the result does not depend on the chip's size.
        std::ranges::sort(usable, {}, [this](std::int64_t cluster) {
            const Point point = point_of(cluster);
            return std::tuple{plan_.chip_of_cluster(cluster), point.y, point.x};
        });
        for (const std::int64_t cluster : usable) {
            site_by_cluster_[cluster] = sites_.size();
            sites_.push_back({cluster, point_of(cluster)});
        }
        for (const auto& [ends, bytes] : traffic) {
            add_flow(ends.first, ends.second, bytes);
        }
        for (const Flow& flow : flows_) {
            route(flow, 1);
        }
        crowding_ = 2 / std::max(std::ranges::max(links_), 1.0);
    }

    void anneal(std::int64_t swaps, Dice& dice) {
        if (flows_.empty()) {
            return;
        }
        const double hot = 0.3 * std::accumulate(links_.begin(), links_.end(), 0.0) /
                           static_cast<double>(sites_.size());
        for (std::int64_t swap = 0; swap < swaps; ++swap) {
            Site& one = sites_[dice.below(sites_.size())];
            Site& other = sites_[near(one, dice)];
            if (&one == &other || !are_alike(one.cluster, other.cluster)) {
                continue;
            }
            const double heat =
                hot * std::pow(1e-3, static_cast<double>(swap) / static_cast<double>(swaps));
            if (exchange(one, other) > -heat * std::log(1 - dice.share())) {
                exchange(one, other);
            }
        }
    }

    [[nodiscard]] Mapping result() const {
        const auto moved = [this](std::int64_t cluster) {
            const auto site = site_by_cluster_.find(cluster);
            return site == site_by_cluster_.end() ? cluster : sites_[site->second].cluster;
        };
        const auto moved_tile = [&](std::int64_t tile) {
            const std::int64_t cluster = plan_.cluster_of_tile(tile);
            return tile + (moved(cluster) - cluster) * plan_.tiles_per_cluster;
        };
        Mapping result = mapping_;
        for (MappedMatrix& matrix : result.matrices) {
            std::ranges::transform(matrix.placement, matrix.placement.begin(), moved_tile);
        }
        for (std::vector<std::int64_t>& cores : result.cores) {
            std::ranges::transform(cores, cores.begin(), moved);
        }
        for (std::optional<BufferPin>& pin : result.buffers) {
            if (pin && pin->place.is_in_cluster()) {
                pin->place.index = moved(pin->place.index);
            }
        }
        result.layout.own_converters.clear();
        for (const auto& [tile, grades] : mapping_.layout.own_converters) {
            result.layout.own_converters[moved_tile(tile)] = grades;
        }
        return result;
    }

private:
    /// What one cluster held at the start.
    struct Site {
        std::int64_t cluster;  ///< In which it is now.
        Point point;
        std::vector<std::size_t> flows;
    };
    /// An end without a site is the chip's centre.
    struct Flow {
        std::optional<std::size_t> from;
        std::optional<std::size_t> to;
        std::int64_t chip;
        double bytes;
    };

    [[nodiscard]] Point point_of(std::int64_t cluster) const {
        return mesh_.at(cluster % plan_.clusters_per_chip());
    }

    void add_flow(std::int64_t from, std::int64_t to, double bytes) {
        const auto chip_of = [this](std::int64_t end) {
            return end < 0 ? -1 - end : plan_.chip_of_cluster(end);
        };
        const auto add = [&](std::int64_t first, std::int64_t last, std::int64_t chip) {
            Flow flow{.chip = chip, .bytes = bytes};
            for (const auto& [cluster, end] : {std::pair{first, &flow.from}, {last, &flow.to}}) {
                if (const auto site = site_by_cluster_.find(cluster);
                    site != site_by_cluster_.end()) {
                    *end = site->second;
                    sites_[site->second].flows.push_back(flows_.size());
                }
            }
            flows_.push_back(flow);
        };
        if (chip_of(from) != chip_of(to)) {
            add(from, -1, chip_of(from));
            add(-1, to, chip_of(to));
        } else if (from != to) {
            add(from, to, chip_of(from));
        }
    }

    /// Along x and then y. Returns what it adds to the links' bytes, in which busy links count
    /// more.
    double route(const Flow& flow, double sign) {
        Point at = flow.from ? sites_[*flow.from].point : mesh_.centre();
        const Point goal = flow.to ? sites_[*flow.to].point : mesh_.centre();
        const double bytes = sign * flow.bytes;
        double added = 0;
        while (at.x != goal.x || at.y != goal.y) {
            const bool is_across = at.x != goal.x;
            const bool rises = is_across ? at.x < goal.x : at.y < goal.y;
            const std::int64_t node = (flow.chip * mesh_.height() + at.y) * mesh_.width() + at.x;
            double& link =
                links_[static_cast<std::size_t>(4 * node + (is_across ? 0 : 2) + (rises ? 0 : 1))];
            added += bytes + crowding_ * bytes * (2 * link + bytes);
            link += bytes;
            (is_across ? at.x : at.y) += rises ? 1 : -1;
        }
        return added;
    }

    double exchange(Site& one, Site& other) {
        moving_.clear();
        std::ranges::set_union(one.flows, other.flows, std::back_inserter(moving_));
        double added = 0;
        for (const std::size_t flow : moving_) {
            added += route(flows_[flow], -1);
        }
        std::swap(one.cluster, other.cluster);
        std::swap(one.point, other.point);
        for (const std::size_t flow : moving_) {
            added += route(flows_[flow], 1);
        }
        return added;
    }

    /// Of a few sites, the one nearest to a partner of this one.
    std::size_t near(const Site& site, Dice& dice) const {
        Point goal = site.point;
        if (!site.flows.empty()) {
            const Flow& flow = flows_[site.flows[dice.below(site.flows.size())]];
            const auto partner = flow.from && &sites_[*flow.from] == &site ? flow.to : flow.from;
            goal = partner ? sites_[*partner].point : mesh_.centre();
        }
        const auto distance = [&](std::size_t index) {
            return std::abs(sites_[index].point.x - goal.x) +
                   std::abs(sites_[index].point.y - goal.y);
        };
        std::size_t best = dice.below(sites_.size());
        for (std::size_t tries = std::min<std::size_t>(sites_.size() / 8, 32); tries > 0; --tries) {
            const std::size_t other = dice.below(sites_.size());
            best = distance(other) < distance(best) ? other : best;
        }
        return best;
    }

    [[nodiscard]] bool are_alike(std::int64_t one, std::int64_t other) const {
        const auto type_in = [this](std::int64_t cluster, std::int64_t slot) {
            const std::int64_t tile =
                cluster % plan_.clusters_per_chip() * plan_.tiles_per_cluster + slot;
            return tile < mapping_.part.tiles_per_chip()
                       ? std::optional(mapping_.layout.type_of(tile))
                       : std::nullopt;
        };
        for (std::int64_t slot = 0; slot < plan_.tiles_per_cluster; ++slot) {
            if (type_in(one, slot) != type_in(other, slot)) {
                return false;
            }
        }
        return plan_.chip_of_cluster(one) == plan_.chip_of_cluster(other);
    }

    const Mapping& mapping_;
    const FloorPlan& plan_;
    Grid mesh_;
    std::vector<double> links_;
    std::vector<Site> sites_;
    std::map<std::int64_t, std::size_t> site_by_cluster_;
    std::vector<Flow> flows_;
    std::vector<std::size_t> moving_;
    double crowding_ = 0;
};

}  // namespace

std::vector<std::int64_t> clusters_of_part(const Mapping& mapping) {
    const FloorPlan& plan = mapping.plan;
    const std::int64_t each = plan.inner_chips > 0 ? plan.inner_clusters : plan.clusters_per_chip();
    std::vector<std::int64_t> clusters;
    for (std::int64_t chip = 0; chip < mapping.part.chips; ++chip) {
        for (std::int64_t cluster = 0; cluster < each; ++cluster) {
            clusters.push_back(chip * plan.clusters_per_chip() + cluster);
        }
    }
    return clusters;
}

Mapping rearranged(const Mapping& mapping, const Traffic& traffic, std::int64_t swaps, Dice& dice) {
    Annealer annealer(mapping, traffic);
    annealer.anneal(swaps, dice);
    return annealer.result();
}

}  // namespace crosstile
