#include "sim/trace/power_chart.h"

namespace crosstile {

void PowerChart::collect_power(Ticks from, Ticks to, Watts power) {
    end_ = to;
    for (; (end_ - 1) >> bin_shift_ >= bins; ++bin_shift_) {
        for (std::size_t bin = 0; bin < bins; ++bin) {
            bins_[bin] = 2 * bin >= bins
                             ? Bin()
                             : Bin{bins_[2 * bin].watt_ticks + bins_[2 * bin + 1].watt_ticks,
                                   std::max(bins_[2 * bin].peak, bins_[2 * bin + 1].peak)};
        }
    }
    for (Ticks bin = from >> bin_shift_; bin <= (to - 1) >> bin_shift_; ++bin) {
        const Ticks overlap =
            std::min(to, (bin + 1) << bin_shift_) - std::max(from, bin << bin_shift_);
        bins_[bin].watt_ticks += power.value() * static_cast<double>(overlap);
        bins_[bin].peak = std::max(bins_[bin].peak, power.value());
    }
}

PowerPicture PowerChart::picture() const {
    PowerPicture picture{Timebase().seconds(Ticks{1} << bin_shift_), Timebase().seconds(end_)};
    for (Ticks bin = 0; bin << bin_shift_ < end_; ++bin) {
        const Ticks length = std::min(end_, (bin + 1) << bin_shift_) - (bin << bin_shift_);
        picture.mean_watts.push_back(bins_[bin].watt_ticks / static_cast<double>(length));
        picture.peak_watts.push_back(bins_[bin].peak);
    }
    return picture;
}

}  // namespace crosstile
