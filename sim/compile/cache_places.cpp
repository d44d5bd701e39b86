#include <fmt/format.h>

#include <algorithm>

#include "sim/compile/memory_room.h"
#include "sim/compile/plan_builder.h"
#include "sim/compile/token_program.h"
#include "sim/io/quantity_text.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Its choices depend on the caches alone, so a prefill and its decoding make the same ones.
class CachePlacer {
public:
    CachePlacer(const Target& target, const Program& program, MemoryRoom& room)
        : target_(target), sequences_(program.sequences), room_(room) {}

    void place(const Actor& actor, CacheWork& cache) {
        size_sites(cache);
        const CachePlace given = target_.config.language.cache_place;
        const CachePlace place = given != CachePlace::automatic          ? given
                                 : fits_share(cache, CachePlace::local)  ? CachePlace::local
                                 : fits_share(cache, CachePlace::global) ? CachePlace::global
                                                                         : CachePlace::dram;
        for (CacheWork::Site& site : cache.sites) {
            site.region.place = memory_for(site, place);
            taken_[site.region.place] += site.region.bytes;
            if (!room_.take(site.region.place, site.region.bytes, room_.all_levels())) {
                refuse(actor, site.region, place);
            }
        }
    }

private:
    void size_sites(CacheWork& cache) const {
        const std::int64_t kept = cache.shape.positions_kept(length());
        for (std::size_t index = 0; index < cache.sites.size(); ++index) {
            const std::int64_t heads = cache.key_heads_of(index).size();
            const double bits = static_cast<double>(sequences_ * heads) *
                                static_cast<double>(cache.stripe_of(index).before(kept)) *
                                static_cast<double>(cache.shape.words_per_head()) *
                                static_cast<double>(target_.cache_bits());
            cache.sites[index].region.bytes =
                static_cast<std::int64_t>(std::min(std::ceil(bits / 8), 1e18));
        }
    }

    [[nodiscard]] std::int64_t length() const {
        return target_.graph.tokens.value().generation.length();
    }

    [[nodiscard]] Place memory_for(const CacheWork::Site& site, CachePlace place) const {
        if (place == CachePlace::local) {
            return {Place::Kind::local_buffer, site.cluster};
        }
        return {place == CachePlace::global ? Place::Kind::global_buffer : Place::Kind::dram,
                target_.mapping.plan.chip_of_cluster(site.cluster)};
    }

    [[nodiscard]] bool fits_share(const CacheWork& cache, CachePlace place) {
        const std::int64_t share = place == CachePlace::local
                                       ? target_.spec.local_buffer.bytes / 4
                                       : target_.spec.global_buffer.bytes / 2;
        std::map<Place, std::int64_t> wanted;
        return std::ranges::all_of(cache.sites, [&](const CacheWork::Site& site) {
            const Place memory = memory_for(site, place);
            return taken_[memory] + (wanted[memory] += site.region.bytes) <= share;
        });
    }

    [[noreturn]] void refuse(const Actor& actor, const Region& region, CachePlace place) const {
        const char* key = place == CachePlace::local    ? "buffer.local_size"
                          : place == CachePlace::global ? "buffer.global_size"
                                                        : "dram.size";
        const auto size = [](std::int64_t bytes) {
            return format_quantity(static_cast<double>(bytes), Dimension::size);
        };
        throw InputError(
            target_.config.origin_of(place == CachePlace::dram ? key : "cache.place"),
            fmt::format(
                "the cache of {} positions in {} sequence{} does not fit: layer {} needs {} "
                "more of a memory that has {} left; raise {}, or lower cache.bits, the "
                "batch or the length",
                length(), sequences_, sequences_ == 1 ? "" : "s",
                in_quotes(target_.layer_of(actor).name), size(region.bytes),
                size(std::max<std::int64_t>(room_.left(region.place, room_.all_levels()), 0)),
                key));
    }

    const Target& target_;
    std::int64_t sequences_;
    MemoryRoom& room_;
    std::map<Place, std::int64_t> taken_;
};

}  // namespace

void place_caches(const Target& target, Program& program, MemoryRoom& room) {
    CachePlacer placer(target, program, room);
    for (Actor& actor : program.actors) {
        if (actor.cache) {
            placer.place(actor, *actor.cache);
        }
    }
}

}  // namespace crosstile
