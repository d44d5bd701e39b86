#include "sim/network/passes/origins.h"

#include "models/analog/random.h"
#include "sim/network/ops/rearrange.h"
#include "sim/network/passes/arithmetic.h"

namespace crosstile {
namespace {

/// Whether each axis is sliced or repeated evenly. Probes could miss an index that is out of line.
bool is_regular(const Select& select) {
    for (const AxisPick& pick : select.picks()) {
        const Shape& list = pick.coordinates;
        std::size_t run = 1;
        while (run < list.size() && list[run] == list[0]) {
            ++run;
        }
        const std::int64_t step = run < list.size() ? list[run] - list[0] : 0;
        for (std::size_t index = 0; index < list.size(); ++index) {
            if (list[index] < 0 ||
                list[index] != list[0] + static_cast<std::int64_t>(index / run) * step) {
                return false;
            }
        }
    }
    return true;
}

}  // namespace

std::vector<Whereabouts> follow_back(const Match& match, Whereabouts start, Through through) {
    constexpr std::size_t most_steps = 24;
    std::vector<Whereabouts> trail{std::move(start)};
    while (trail.size() < most_steps) {
        const Node* node = match.rewriter.writer_of(trail.back().tensor);
        if (node == nullptr) {
            break;
        }
        Whereabouts earlier = trail.back();
        const std::string_view name = node->op->name();
        const std::optional<Attributes> affine =
            through == Through::scalings ? as_affine(match.builder.graph(), *node) : std::nullopt;
        if (affine && affine->b == 0) {
            earlier.factor *= affine->a;
        } else if (name == "reshape" || name == "transpose" ||
                   (name == "select" && through != Through::reorderings &&
                    is_regular(static_cast<const Select&>(*node->op)))) {
            const std::int64_t width = match.builder.type(node->output).width();
            for (std::int64_t& offset : earlier.offsets) {
                offset = static_cast<const Rearrangement&>(*node->op)
                             .source(offset / width, offset % width)
                             .offset;
            }
        } else {
            break;
        }
        earlier.tensor = node->inputs[0];
        trail.push_back(std::move(earlier));
    }
    return trail;
}

Shape probes_below(std::int64_t count) {
    Shape probes(64);
    for (std::size_t probe = 0; probe < probes.size(); ++probe) {
        probes[probe] =
            static_cast<std::int64_t>(RandomKey(1).bits(static_cast<std::int64_t>(probe)) %
                                      static_cast<std::uint64_t>(count));
    }
    return probes;
}

}  // namespace crosstile
