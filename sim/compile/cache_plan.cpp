#include "sim/compile/plan_builder.h"

// The plan of a cached attention. Each site takes some key heads and a stripe of the positions, so
// the cache is read once for all the queries that share it. The first site of each group of heads
// joins the sites' partial results.

namespace crosstile {
namespace {

class CachePlanner {
public:
    CachePlanner(const Target& target, const Program& program, const Actor& actor,
                 const CacheWork& cache)
        : target_(target),
          actor_(actor),
          cache_(cache),
          shape_(cache.shape),
          builder_(target, program, actor, actor.cores[0]),
          sites_(cache.sites.size()) {}

    Plan plan() {
        const std::vector<PlanBuilder::Source> sources = builder_.open_reads();
        for (std::size_t site = 0; site < sites_.size(); ++site) {
            append(site, sources);
        }
        // Piece by piece, so that every site starts early where all read one memory.
        for (std::int64_t piece = 0; piece < cache_.pieces; ++piece) {
            for (std::size_t site = 0; site < sites_.size(); ++site) {
                const Stripe stripe = cache_.piece_of(site, piece);
                cache_.loads.empty() ? work_on_core(site, stripe) : work_on_tile(site, stripe);
            }
        }
        After stored;
        for (std::size_t leader = 0; leader < static_cast<std::size_t>(cache_.groups); ++leader) {
            stored = stored + builder_.store(0, cluster_of(leader), heads_of(leader),
                                             shape_.key_heads, join(leader));
        }
        builder_.flush(0, stored);
        return builder_.take();
    }

private:
    struct SiteState {
        After query;
        After appended;
        After done;
    };
    struct TileState {
        After loaded;
        After used;
    };

    [[nodiscard]] std::int64_t cluster_of(std::size_t site) const {
        return cache_.sites[site].cluster;
    }
    [[nodiscard]] Portion heads_of(std::size_t site) const {
        return {cache_.key_heads_of(site), shape_.key_heads};
    }
    [[nodiscard]] static Amount each(Amount::Of of, const Stripe& stripe, double factor = 1) {
        return {.of = of, .factor = factor, .stripe = stripe};
    }
    [[nodiscard]] Amount of_cache(Amount::Of of, std::size_t site, const Stripe& stripe,
                                  std::int64_t width) const {
        Amount amount = each(
            of, stripe,
            static_cast<double>(heads_of(site).units.size() * width * target_.cache_bits()) / 8);
        amount.is_cache = true;
        return amount;
    }

    After deliver(std::size_t site, PlanBuilder::Source source, Amount::Of of, std::int64_t words) {
        source.amount.of = of;
        source.amount.stripe = cache_.stripe_of(site);
        source.amount.factor *= static_cast<double>(words);
        return builder_.deliver(source, cluster_of(site), heads_of(site).units, shape_.key_heads);
    }

    void append(std::size_t site, const std::vector<PlanBuilder::Source>& sources) {
        using Of = Amount::Of;
        sites_[site].query =
            deliver(site, sources[0], Of::queries, shape_.heads * shape_.key_width);
        After arrived =
            deliver(site, sources[1], Of::appended, shape_.key_heads * shape_.key_width);
        arrived = arrived +
                  deliver(site, sources[2], Of::appended, shape_.key_heads * shape_.value_width);
        sites_[site].appended = builder_.move(
            registers_of(cluster_of(site)), cache_.sites[site].region,
            of_cache(Of::appended, site, cache_.stripe_of(site), shape_.words_per_head()), arrived);
    }

    After fetch(std::size_t site, const Stripe& stripe, std::int64_t width, const After& after) {
        return builder_.move(cache_.sites[site].region, registers_of(cluster_of(site)),
                             of_cache(Amount::Of::cached, site, stripe, width),
                             sites_[site].appended + after);
    }

    void work_on_core(std::size_t site, const Stripe& stripe) {
        const After fetched = fetch(site, stripe, shape_.words_per_head(), {});
        sites_[site].done =
            sites_[site].done + builder_.compute(cluster_of(site),
                                                 {.amount = each(Amount::Of::pairs, stripe),
                                                  .ops = heads_of(site).share_of(actor_.ops)},
                                                 fetched + sites_[site].query);
    }

    /// Loads the keys or the values as weights, and sends the queries or their shares through.
    After multiply(std::size_t site, const Stripe& stripe, bool of_values, const After& operands) {
        const Route route{Route::Kind::tile, cache_.sites[site].tile};
        TileState& tile = tiles_[route.unit];
        for (std::size_t load = 0; load < cache_.loads.size(); ++load) {
            const BlockShape& shape = cache_.loads[load];
            if ((shape.rows == 0) != of_values) {
                continue;
            }
            const auto job = [&](TileOperation operation) {
                return Action{.amount = each(Amount::Of::cached, stripe),
                              .operation = operation,
                              .block = load};
            };
            const After fetched = fetch(site, stripe, shape.rows + shape.columns, tile.loaded);
            tile.loaded = builder_.act(route, job(TileOperation::program), fetched + tile.used);
            tile.used = builder_.act(route, job(TileOperation::forward), tile.loaded + operands);
        }
        return tile.used;
    }

    void work_on_tile(std::size_t site, const Stripe& stripe) {
        OpCounts softmax = heads_of(site).share_of(actor_.ops);
        const auto key_loads = std::ranges::count(cache_.loads, 0, &BlockShape::columns);
        softmax[OpClass::mac] = 0;
        softmax[OpClass::add] += heads_of(site).share_of(shape_.heads) * (key_loads - 1);
        const After shares = builder_.compute(
            cluster_of(site), {.amount = each(Amount::Of::pairs, stripe), .ops = softmax},
            multiply(site, stripe, false, sites_[site].query));
        sites_[site].done = sites_[site].done +
                            add_partial(site, site, stripe, multiply(site, stripe, true, shares));
    }

    /// Rescales a partial result to the largest score so far, and adds it.
    After add_partial(std::size_t at, std::size_t from, const Stripe& stripe, const After& after) {
        const std::int64_t heads = heads_of(from).share_of(shape_.heads);
        OpCounts ops;
        ops[OpClass::add] = ops[OpClass::multiply] = heads * (shape_.value_width + 1);
        ops[OpClass::compare] = ops[OpClass::special] = heads;
        return builder_.compute(cluster_of(at),
                                {.amount = each(Amount::Of::queries, stripe), .ops = ops}, after);
    }

    After join(std::size_t leader) {
        After joined = sites_[leader].done;
        const auto groups = static_cast<std::size_t>(cache_.groups);
        for (std::size_t site = leader + groups; site < sites_.size(); site += groups) {
            const Stripe stripe = cache_.stripe_of(site);
            // Each head sends its largest score and the sum of its shares too.
            const double bytes =
                builder_.bytes(heads_of(site).share_of(shape_.heads) * (shape_.value_width + 2));
            const After arrived =
                builder_.move(registers_of(cluster_of(site)), registers_of(cluster_of(leader)),
                              each(Amount::Of::queries, stripe, bytes), sites_[site].done);
            joined = joined + add_partial(leader, site, stripe, arrived);
        }
        return joined;
    }

    const Target& target_;
    const Actor& actor_;
    const CacheWork& cache_;
    const CacheShape& shape_;
    PlanBuilder builder_;
    std::vector<SiteState> sites_;
    std::map<std::int64_t, TileState> tiles_;
};

}  // namespace

std::int64_t count_in_round(const Amount& amount, const CacheShape& shape, Range positions) {
    const Stripe& stripe = amount.stripe;
    if (amount.of == Amount::Of::appended) {
        return stripe.among(positions);
    }
    if (amount.of == Amount::Of::cached) {
        return stripe.among({shape.seen_from(positions.begin).begin, positions.end});
    }
    std::int64_t count = 0;
    for (std::int64_t position = positions.begin; position < positions.end; ++position) {
        const std::int64_t seen = stripe.among(shape.seen_from(position));
        count += amount.of == Amount::Of::pairs ? seen : std::min<std::int64_t>(seen, 1);
    }
    return count;
}

void plan_on_cache(const Target& target, const Program& program, Actor& actor) {
    actor.plans.push_back(CachePlanner(target, program, actor, actor.cache.value()).plan());
}

}  // namespace crosstile
