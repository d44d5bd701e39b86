#include "sim/trace/timeline.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/base/quantity_text.h"
#include "sim/base/text.h"

namespace crosstile {
namespace {

constexpr int timeline_format = 1;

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
}

std::size_t Timeline::name_track(ResourceId id, const Resource& resource) {
    const auto [group, is_new] = processes_.try_emplace(group_of(resource), processes_.size() + 1);
    if (is_new) {
        output_.stream()
            << (group->second == 1 ? "\n" : ",\n")
            << fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
                           group->second, json_string(group->first));
    }
    output_.stream() << ",\n"
                     << fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},)"
                                    R"("args":{{"name":{}}}}})",
                                    group->second, id + 1, json_string(resource.name));
    return group->second;
}

void Timeline::collect(const Event& event, const Resource& resource) {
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
    const auto nanoseconds = [&](Ticks time) { return timebase_.seconds(time).value() * 1e9; };
    // Perfetto rounds a start and a length to nanoseconds apart, and drops what then overlaps.
    const std::int64_t start = std::llround(nanoseconds(begin));
    const std::int64_t length = std::llround(nanoseconds(track.free_at)) - start;
    Joules energy;
    for (const Charge& charge : event.energy) {
        energy += charge.energy;
    }
    line_ = ",\n";
    fmt::format_to(
        std::back_inserter(line_),
        R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{}.{:03},)"
        R"("dur":{}.{:03},"args":{{"step":{},"first_vector":{},"queued_ns":{:.3f},)"
        R"("occupied_ns":{:.3f},"done_ns":{:.3f},"energy_j":{:.9g})",
        layer_names_[event.tag.layer], name_of(event.tag.phase), track.process, event.resource + 1,
        start / 1000, start % 1000, length / 1000, length % 1000, event.tag.step, event.tag.burst,
        nanoseconds(event.service.start - event.service.arrival),
        nanoseconds(event.service.occupied), nanoseconds(event.service.end), energy.value());
    for (const Tally& tally : event.counts) {
        if (tally.amount != 0) {
            fmt::format_to(std::back_inserter(line_), R"(,"{}":{})", name_of(tally.what),
                           tally.amount);
        }
    }
    output_.stream() << line_ << "}}";
    ++slices_;
}

void Timeline::commit() {
    output_.stream() << "\n]}\n";
    output_.commit();
}

}  // namespace crosstile
