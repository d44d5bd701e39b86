#include "sim/trace/timeline.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/io/quantity_text.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

constexpr int timeline_format = 1;
/// Holds the counter of power. Odd like the groups of units, and past any of them.
constexpr int machine_process = 999'999'999;

std::string json_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : printable(text)) {
        quoted.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
    }
    return quoted + "\"";
}

/// A cluster's units are shown together, then each chip's mesh, then the rest of the chip.
std::string group_of(const Resource& resource) {
    const std::string& name = resource.name;
    const std::size_t cluster = name.find("_cluster");
    return name.substr(0, name.find('_', cluster == std::string::npos ? 0 : cluster + 1)) +
           (resource.kind == ResourceKind::mesh_link ? "_mesh" : "");
}

/// Even, and processes are odd, because Perfetto calls a thread with its process's number "main".
std::size_t thread_of(ResourceId id) { return 2 * (std::size_t{id} + 1); }

}  // namespace

TimeWindow parse_time_window(const std::string& text, const Origin& origin) {
    const std::vector<std::string> ends = split(text, ':');
    const auto refusal = [&] {
        return InputError(origin,
                          "expected FROM:TO with FROM before TO, such as 1ms:1.2ms, :50us or "
                          "2ms:, got " +
                              in_quotes(text));
    };
    const auto time_at = [&](const std::string& end) -> std::optional<Seconds> {
        if (trimmed(end).empty()) {
            return std::nullopt;
        }
        const auto seconds = parse_quantity(trimmed(end), Dimension::time);
        if (!seconds || *seconds < 0) {
            throw refusal();
        }
        return Seconds(*seconds);
    };
    if (ends.size() != 2) {
        throw refusal();
    }
    const TimeWindow window{time_at(ends[0]).value_or(Seconds()), time_at(ends[1])};
    if (window.to && window.to->value() <= window.from.value()) {
        throw refusal();
    }
    return window;
}

Timeline::Timeline(const std::filesystem::path& file, const Graph& graph, TimeWindow window)
    : output_(file), window_(window) {
    for (const Layer& layer : graph.layers) {
        layer_names_.push_back(json_string(layer.name));
    }
    output_.stream() << fmt::format(
        R"({{"displayTimeUnit":"ns","otherData":{{"version":{},"workload":{}}},"traceEvents":[)",
        timeline_format, json_string(graph.name));
    output_.stream()
        << "\n"
        << fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"machine"}}}})",
                       machine_process);
}

std::size_t Timeline::name_track(ResourceId id, const Resource& resource) {
    const auto [group, is_new] =
        processes_.try_emplace(group_of(resource), 2 * processes_.size() + 1);
    if (is_new) {
        output_.stream()
            << ",\n"
            << fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
                           group->second, json_string(group->first));
    }
    output_.stream() << ",\n"
                     << fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},)"
                                    R"("args":{{"name":{}}}}})",
                                    group->second, thread_of(id), json_string(resource.name));
    return group->second;
}

void Timeline::collect(const Booking& event, const Resource& resource) {
    tracks_.resize(std::max<std::size_t>(tracks_.size(), event.resource + 1));
    Track& track = tracks_[event.resource];
    const Ticks begin = std::max(event.service.start, track.free_at);
    track.free_at = begin + event.service.occupied;
    if (timebase_.seconds(track.free_at) < window_.from ||
        (window_.to && timebase_.seconds(begin).value() >= window_.to->value())) {
        return;
    }
    if (track.process == 0) {
        track.process = name_track(event.resource, resource);
    }
    // Perfetto rounds a start and a length to nanoseconds apart, and drops what then overlaps.
    const std::int64_t start_ns = std::llround(nanoseconds(begin));
    const std::int64_t end_ns = std::llround(nanoseconds(track.free_at));
    Slice& slice = track.open;
    const bool joins = slice.transactions > 0 && slice.tag.layer == event.tag.layer &&
                       slice.tag.phase == event.tag.phase && slice.tag.step == event.tag.step &&
                       (slice.start_ns == start_ns || slice.end_ns == end_ns);
    if (!joins) {
        write_slice(event.resource);
        slice = {event.tag, start_ns, end_ns, event.service.start - event.service.arrival};
    }
    slice.end_ns = end_ns;
    slice.occupied += event.service.occupied;
    slice.done = std::max(slice.done, event.service.end);
    ++slice.transactions;
    slice.energy += event.energy();
    for (const Tally& tally : event.usage.tallies()) {
        slice.counts[tally.what] += tally.amount;
    }
}

void Timeline::collect_power(Ticks from, Ticks to, Watts power) {
    if (timebase_.seconds(to) > window_.from &&
        (!window_.to || timebase_.seconds(from) < *window_.to)) {
        const double start = std::max(timebase_.seconds(from), window_.from).value();
        output_.stream()
            << ",\n"
            << fmt::format(
                   R"({{"ph":"C","name":"power","pid":{},"ts":{:.3f},"args":{{"watts":{:.6g}}}}})",
                   machine_process, start * 1e6, power.value());
    }
}

void Timeline::write_slice(ResourceId id) {
    const Slice& slice = tracks_[id].open;
    if (slice.transactions == 0) {
        return;
    }
    const std::int64_t length = slice.end_ns - slice.start_ns;
    line_ = ",\n";
    fmt::format_to(std::back_inserter(line_),
                   R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{}.{:03},)"
                   R"("dur":{}.{:03},"args":{{"transactions":{},"step":{},"first_vector":{},)"
                   R"("queued_ns":{:.3f},"occupied_ns":{:.3f},"done_ns":{:.3f},"energy_j":{:.9g})",
                   layer_names_[slice.tag.layer], name_of(slice.tag.phase), tracks_[id].process,
                   thread_of(id), slice.start_ns / 1000, slice.start_ns % 1000, length / 1000,
                   length % 1000, slice.transactions, slice.tag.step, slice.tag.burst,
                   nanoseconds(slice.queued), nanoseconds(slice.occupied), nanoseconds(slice.done),
                   slice.energy.value());
    for (const Count count : every<Count>()) {
        if (slice.counts[count] != 0) {
            fmt::format_to(std::back_inserter(line_), R"(,"{}":{})", name_of(count),
                           slice.counts[count]);
        }
    }
    output_.stream() << line_ << "}}";
    ++slices_;
}

void Timeline::commit() {
    for (ResourceId id = 0; id < tracks_.size(); ++id) {
        write_slice(id);
    }
    output_.stream() << "\n]}\n";
    output_.commit();
}

}  // namespace crosstile
