#include "sim/compile/plan_builder.h"

namespace crosstile {
namespace {

double bytes_in(const Stream& stream, std::int64_t words) {
    return static_cast<double>(words * stream.bits) / 8;
}

Action sliced(const Amount& amount, Range own, std::int64_t all) {
    const auto size = static_cast<double>(own.size());
    Action action{.amount = amount,
                  .skipped = static_cast<double>(std::min(own.begin, all - own.size())) /
                             std::max(size, 1.0)};
    action.amount.factor *= size / static_cast<double>(all);
    return action;
}

}  // namespace

After operator+(After a, const After& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

OpCounts ops_of(OpClass op_class, std::int64_t count) {
    OpCounts ops;
    ops[op_class] = count;
    return ops;
}

std::int64_t Portion::share_of(std::int64_t count) const {
    const auto before = [&](std::int64_t unit) {
        return count / of * unit + count % of * unit / of;
    };
    return before(units.end) - before(units.begin);
}

OpCounts Portion::share_of(OpCounts ops) const {
    for (std::int64_t& count : ops.values) {
        count = share_of(count);
    }
    return ops;
}

After PlanBuilder::act(const Route& route, Action action, const After& after) {
    action.route = plan_.routes.size();
    plan_.routes.push_back(route);
    if (action.amount.factor == 0) {
        return after;
    }
    const auto id = static_cast<std::uint32_t>(plan_.actions.size());
    action.waits_for = static_cast<std::int32_t>(after.size());
    plan_.actions.push_back(std::move(action));
    for (const std::uint32_t earlier : after) {
        plan_.actions[earlier].next.push_back(id);
    }
    return {id};
}

After PlanBuilder::move(const Region& from, const Region& to, Action action, const After& after) {
    const bool stays = from.place.kind == Place::Kind::registers && from.place == to.place;
    return stays ? after : act({.from = from, .to = to}, std::move(action), after);
}

Region PlanBuilder::ring_of(const Stream& stream) const {
    return stream.is_in_each_lane && stream.place.kind == Place::Kind::registers
               ? registers_of(home_)
               : stream.ring();
}

std::vector<PlanBuilder::Source> PlanBuilder::open_reads() {
    std::vector<Source> sources;
    for (const Access& access : actor_.reads) {
        const AccessId id{false, sources.size()};
        const Stream& stream = program_.streams[access.stream];
        Source& source = sources.emplace_back(Source{access.line_buffer.value_or(ring_of(stream)),
                                                     {Amount::Of::words, bytes_in(stream, 1), id}});
        if (access.line_buffer) {
            source.ready = move(ring_of(stream), source.region,
                                Amount{Amount::Of::needed, bytes_in(stream, stream.width), id}, {});
        }
    }
    return sources;
}

After PlanBuilder::deliver(const Source& source, std::int64_t cluster, Range own,
                           std::int64_t all) {
    return move(source.region, registers_of(cluster), sliced(source.amount, own, all),
                source.ready);
}

Amount PlanBuilder::amount_of(const ParameterTraffic& traffic, std::int64_t words) const {
    return {traffic.per_firing ? Amount::Of::firings : Amount::Of::windows,
            parameter_bytes(traffic.parameter, words), std::nullopt, true};
}

After PlanBuilder::read_parameters(std::int64_t cluster, const Portion& portion,
                                   const std::optional<Region>& matrix_at) {
    After read;
    for (const ParameterTraffic& traffic : actor_.parameters) {
        const Region& own = program_.parameters[traffic.parameter];
        read = read + move(&traffic == actor_.parameters.data() ? matrix_at.value_or(own) : own,
                           registers_of(cluster),
                           amount_of(traffic, portion.share_of(traffic.read)), {});
    }
    return read;
}

void PlanBuilder::write_parameters(std::int64_t cluster, const Portion& portion, const After& after,
                                   const std::optional<Region>& matrix_at) {
    for (const ParameterTraffic& traffic : actor_.parameters) {
        const Region& own = program_.parameters[traffic.parameter];
        move(registers_of(cluster),
             &traffic == actor_.parameters.data() ? matrix_at.value_or(own) : own,
             amount_of(traffic, portion.share_of(traffic.written)), after);
    }
}

After PlanBuilder::store(std::size_t write, std::int64_t cluster, const Portion& portion,
                         std::int64_t slices, After after) {
    const Access& access = actor_.writes[write];
    const Stream& stream = program_.streams[access.stream];
    const Region sums = access.line_buffer.value_or(ring_of(stream));
    const Action touched = sliced({Amount::Of::words, bytes_in(stream, 1), AccessId{true, write}},
                                  portion.slices_of(slices), slices);
    if (access.reach.overlaps()) {  // each word is added to what is there
        const std::int64_t words = access.reach.is_held() ? 0 : access.reach.words_per_firing();
        after = compute(cluster, {.ops = ops_of(OpClass::add, portion.share_of(words))},
                        move(sums, registers_of(cluster), touched, after));
    }
    return move(registers_of(cluster), sums, touched, after);
}

void PlanBuilder::flush(std::size_t write, const After& after) {
    const Access& access = actor_.writes[write];
    const Stream& stream = program_.streams[access.stream];
    if (access.line_buffer) {
        move(*access.line_buffer, ring_of(stream),
             Amount{Amount::Of::passed, bytes_in(stream, stream.width), AccessId{true, write}},
             after);
    }
}

}  // namespace crosstile
