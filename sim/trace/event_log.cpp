#include "sim/trace/event_log.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/io/csv_field.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

bool converts_layout(const Operator& op) {
    return (op.name() == "transpose" || op.name() == "reshape" || op.name() == "regroup") &&
           !op.is_view();
}

/// As oneDNN writes it: a letter for each axis, from the outermost in memory to the innermost.
std::string layout_tag(const TensorType& type) {
    std::string tag;
    for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
        if (axis != type.vector_axis) {
            tag += static_cast<char>('a' + axis);
        }
    }
    return tag + static_cast<char>('a' + type.vector_axis);
}

}  // namespace

EventLog::EventLog(const std::filesystem::path& file, const Graph& graph)
    : output_(file), graph_(graph) {
    output_.stream() << "arrival_ns\tstart_ns\tend_ns\tresource\tlayer\tphase\tstep\tfirst_vector\t"
                        "energy_j\tcounts\treorder_shape\treorder_format\treorder_ns\n";
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        if (const Node& node = graph.nodes[id]; converts_layout(*node.op)) {
            const TensorType& input = graph.tensors[node.inputs[0]].type;
            reorders_[id] = {fmt::format("{}", fmt::join(input.shape, "x")), layout_tag(input),
                             layout_tag(graph.tensors[node.output].type)};
        }
    }
}

std::string EventLog::reorder_fields(const Booking& event) {
    const auto found = reorders_.find(event.tag.node);
    if (found == reorders_.end()) {
        return "\t\t";
    }
    Reorder& reorder = found->second;
    IntervalUnion& busy = reorder.busy[event.tag.phase];
    const Ticks before = busy.length();
    busy.add(event.service.start, event.service.end);
    if (busy.is_crowded()) {
        busy.settle(now);
    }
    const bool is_forward = event.tag.phase == Phase::forward;
    return fmt::format("{}\tsrc_{} dst_{}\t{:.3f}", reorder.shape,
                       is_forward ? reorder.source : reorder.destination,
                       is_forward ? reorder.destination : reorder.source,
                       timebase_.seconds(busy.length() - before).value() * 1e9);
}

void EventLog::collect(const Booking& event, const Resource& resource) {
    const auto nanoseconds = [&](Ticks time) { return timebase_.seconds(time).value() * 1e9; };
    const Joules energy = event.energy();
    const Counts sums = event.usage.counts();
    std::vector<std::string> counts;
    for (const Count count : every<Count>()) {
        if (sums[count] != 0) {
            counts.push_back(fmt::format("{}={}", name_of(count), sums[count]));
        }
    }
    output_.stream() << fmt::format("{:.3f}\t{:.3f}\t{:.3f}\t{}\t{}\t{}\t{}\t{}\t{:.9g}\t{}\t{}\n",
                                    nanoseconds(event.service.arrival),
                                    nanoseconds(event.service.start),
                                    nanoseconds(event.service.end), resource.name,
                                    csv_field(printable(graph_.layers[event.tag.layer].name), "\t"),
                                    name_of(event.tag.phase), event.tag.step, event.tag.burst,
                                    energy.value(), joined(counts, " "), reorder_fields(event));
}

}  // namespace crosstile
