#include "sim/config/curve/measurement.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/config/curve/curve_file.h"
#include "sim/config/curve/turns.h"

namespace crosstile {
namespace {

std::pair<double, double> extremes_of(const Trace& trace) {
    const auto [low, high] =
        std::minmax_element(trace.readings.begin(), trace.readings.end(),
                            [](const Reading& a, const Reading& b) { return a.level < b.level; });
    return {low->level, high->level};
}

[[noreturn]] void refuse_trace(const Trace& trace, const std::string& why) {
    throw InputError(trace.origin, fmt::format("column {}: {}", trace.column + 1, why));
}

/// Ramps of one device overlap. Those that do not are in other units, or are no conductances.
void check_overlap(const std::vector<Trace>& traces) {
    const auto [first_low, first_high] = extremes_of(traces[0]);
    std::vector<std::pair<std::pair<double, double>, const Trace*>> spans;
    spans.reserve(traces.size());
    for (const Trace& trace : traces) {
        spans.emplace_back(extremes_of(trace), &trace);
    }
    std::sort(spans.begin(), spans.end());
    double reached = spans[0].first.second;
    double narrowest = HUGE_VAL;
    for (const auto& [span, trace] : spans) {
        const double width = span.second - span.first;
        narrowest = width > 0 ? std::min(narrowest, width) : narrowest;
        const bool is_other_scale =
            width > 200 * (first_high - first_low) ||
            (trace->column != traces[0].column && 200 * width < first_high - first_low);
        if (span.first > reached + narrowest || is_other_scale) {
            refuse_trace(*trace, fmt::format("it runs from {:g} to {:g}, far from another ramp; "
                                             "expected conductances of one device, in one unit",
                                             span.first, span.second));
        }
        reached = std::max(reached, span.second);
    }
}

bool goes_both_ways(const std::vector<Ramp>& ramps) {
    return std::any_of(ramps.begin(), ramps.end(),
                       [&](const Ramp& ramp) { return ramp.is_down != ramps[0].is_down; });
}

std::vector<Ramp> ramps_of(const std::vector<Trace>& traces, bool is_keen) {
    const auto has_heading = [&](bool is_down) {
        return std::any_of(traces.begin(), traces.end(),
                           [&](const Trace& trace) { return trace.is_headed_down == is_down; });
    };
    const bool trusts_headings = has_heading(false) && has_heading(true);
    std::vector<Ramp> all;
    for (const Trace& trace : traces) {
        std::vector<Ramp> ramps = split_at_turns(trace.readings, is_keen);
        if (trusts_headings && trace.is_headed_down) {
            if (ramps.size() == 1 && ramps[0].is_down != *trace.is_headed_down) {
                refuse_trace(trace, fmt::format("the heading says {}, but the values {}; for a "
                                                "negative read current, give its magnitude",
                                                ramps[0].is_down ? "up" : "down",
                                                ramps[0].is_down ? "fall" : "rise"));
            }
            ramps = {{trace.readings, *trace.is_headed_down}};
        }
        all.insert(all.end(), ramps.begin(), ramps.end());
    }
    return all;
}

Measurement measurement_of(const std::vector<std::filesystem::path>& files, bool is_keen) {
    Measurement measurement{files};
    std::vector<Trace> traces;
    for (const std::filesystem::path& file : files) {
        for (Trace& trace : read_curve_file(file)) {
            if (trace.readings.size() > 1) {
                traces.push_back(std::move(trace));
            }
        }
    }
    double highest = -HUGE_VAL;
    measurement.lowest = HUGE_VAL;
    std::size_t readings = 0;
    for (Trace& trace : traces) {
        measurement.glitches += drop_glitches(trace.readings);
        const auto [low, high] = extremes_of(trace);
        measurement.lowest = std::min(measurement.lowest, low);
        highest = std::max(highest, high);
        readings += trace.readings.size();
    }
    measurement.range = highest - measurement.lowest;
    if (readings < 5 || !std::isnormal(measurement.range)) {
        throw InputError({files[0].string()},
                         "expected at least 5 readings, with a conductance that changes");
    }
    check_overlap(traces);
    for (Trace& trace : traces) {
        for (Reading& reading : trace.readings) {
            reading.level = (reading.level - measurement.lowest) / measurement.range;
        }
    }
    measurement.ramps = ramps_of(traces, is_keen);
    return measurement;
}

}  // namespace

Measurement read_measurement(const std::vector<std::filesystem::path>& files) {
    std::vector<std::filesystem::path> all = files;
    Measurement measurement = measurement_of(all, false);
    if (const auto partner = partner_of(files[0]);
        !goes_both_ways(measurement.ramps) && files.size() == 1 && partner) {
        all.push_back(*partner);
        measurement = measurement_of(all, false);
    }
    if (!goes_both_ways(measurement.ramps)) {
        measurement = measurement_of(all, true);
    }
    if (!goes_both_ways(measurement.ramps)) {
        throw InputError({files[0].string()},
                         "expected pulses both up and down, but the conductance moves only one "
                         "way, or the other sweep is too shallow to tell from noise; with a file "
                         "for each direction, name both, as in set.csv,reset.csv");
    }
    weigh_by_noise(measurement.ramps);
    return measurement;
}

}  // namespace crosstile
