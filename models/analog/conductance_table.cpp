#include "models/analog/conductance_table.h"

#include <algorithm>
#include <cmath>

namespace crosstile {
namespace {

GridPlace place_among(const std::vector<double>& values, double value) {
    const auto upper =
        static_cast<std::size_t>(std::ranges::upper_bound(values, value) - values.begin());
    if (upper == 0 || upper == values.size()) {
        const std::size_t end = upper == 0 ? 0 : upper - 1;
        return {end, end};
    }
    return {upper - 1, upper, (value - values[upper - 1]) / (values[upper] - values[upper - 1])};
}

ConductanceSpread between(const ConductanceSpread& one, const ConductanceSpread& other,
                          double share) {
    return {std::lerp(one.mean, other.mean, share),
            std::lerp(one.deviation, other.deviation, share)};
}

}  // namespace

GridPlace place_in_time(const std::vector<double>& times, double seconds) {
    GridPlace place = place_among(times, seconds);
    if (place.lower != place.upper) {
        const double from = times[place.lower];
        const double to = times[place.upper];
        place.share = from > 0 ? std::log(seconds / from) / std::log(to / from)
                               : std::log1p(seconds) / std::log1p(to);
    }
    return place;
}

ConductanceSpread ConductanceTable::at(double target, const GridPlace& time) const {
    const GridPlace place = place_among(targets, target);
    const auto at_time = [&](std::size_t index) {
        const ConductanceSpread* row = entries.data() + index * targets.size();
        return between(row[place.lower], row[place.upper], place.share);
    };
    return between(at_time(time.lower), at_time(time.upper), time.share);
}

}  // namespace crosstile
