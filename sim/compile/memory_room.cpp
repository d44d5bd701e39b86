#include "sim/compile/memory_room.h"

#include <algorithm>

namespace crosstile {

MemoryRoom::MemoryRoom(const Target& target, std::int64_t levels)
    : target_(target), geography_(target.mapping.plan, target.mapping.clusters), levels_(levels) {}

std::int64_t MemoryRoom::left(const Place& place, Range levels) const {
    const MachineSpec& spec = target_.spec;
    const MemorySpec& memory = place.kind == Place::Kind::dram ? spec.dram
                               : place.is_in_cluster()         ? spec.local_buffer
                                                               : spec.global_buffer;
    const auto used = used_.find(place);
    return memory.bytes - (used == used_.end()
                               ? 0
                               : *std::max_element(used->second.begin() + levels.begin,
                                                   used->second.begin() + levels.end));
}

void MemoryRoom::add(const Place& place, std::int64_t bytes, Range levels) {
    std::vector<std::int64_t>& used = used_[place];
    used.resize(static_cast<std::size_t>(levels_), 0);
    levels = place.kind == Place::Kind::dram && !target_.reuses_dram() ? all_levels() : levels;
    std::for_each(used.begin() + levels.begin, used.begin() + levels.end,
                  [bytes](std::int64_t& taken) { taken += bytes; });
}

bool MemoryRoom::take(const Place& place, std::int64_t bytes, Range levels) {
    const bool fits = bytes <= left(place, levels);
    if (fits) {
        add(place, bytes, levels);
    }
    return fits;
}

const std::vector<Place>& MemoryRoom::places_near(std::int64_t cluster) const {
    constexpr std::int64_t most_neighbours = 25;  // those within three hops
    std::vector<Place>& places = near_[cluster];
    if (!places.empty()) {
        return places;
    }
    const MachineSpec& spec = target_.spec;
    const Place global{Place::Kind::global_buffer, target_.mapping.plan.chip_of_cluster(cluster)};
    places = {{Place::Kind::local_buffer, cluster}, global};
    if (!target_.keeps_data_local()) {
        return places;
    }
    for (const std::int64_t other : geography_.nearest(cluster, most_neighbours)) {
        if (other != cluster) {
            places.push_back({Place::Kind::local_buffer, other});
        }
    }
    std::ranges::stable_sort(places.begin() + 1, places.end(), {}, [&](const Place& place) {
        const Point point =
            place == global ? geography_.grid().centre() : geography_.point_of(place.index);
        return ((place == global ? spec.global_buffer : spec.local_buffer).byte_energy +
                geography_.hops(cluster, point) * spec.noc.byte_energy)
            .value();
    });
    return places;
}

MemoryShare MemoryRoom::peaks() const {
    MemoryShare share;
    for (const auto& [place, used] : used_) {
        (place.kind == Place::Kind::dram            ? share.dram
         : place.kind == Place::Kind::global_buffer ? share.global_buffers
                                                    : share.local_buffers) +=
            std::ranges::max(used);
    }
    return share;
}

}  // namespace crosstile
