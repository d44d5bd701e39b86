#include "sim/trace/pipeline_chart.h"

namespace crosstile {

void PipelineChart::collect(const Booking& event, const Resource& /*resource*/) {
    first_step_ = first_step_.value_or(event.tag.step);
    const auto step = static_cast<std::size_t>(event.tag.step - *first_step_);
    if (step >= steps || event.service.end == event.service.start) {
        return;
    }
    end_ = std::max(end_, event.service.end);
    while ((end_ - 1) >> bin_shift_ >= bins) {
        widen_bins();
    }
    auto& lane = lanes_[event.tag.layer * lanes_of_layer +
                        static_cast<std::size_t>(event.tag.phase) * steps + step];
    if (!lane) {
        lane = std::make_unique<Lane>();
    }
    for (Ticks bin = event.service.start >> bin_shift_;
         bin <= (event.service.end - 1) >> bin_shift_; ++bin) {
        lane->set(bin);
    }
}

void PipelineChart::widen_bins() {
    ++bin_shift_;
    for (const auto& lane : lanes_) {
        for (std::size_t bin = 0; lane && bin < bins; ++bin) {
            lane->set(bin, 2 * bin < bins && (lane->test(2 * bin) || lane->test(2 * bin + 1)));
        }
    }
}

PipelinePicture PipelineChart::picture() const {
    PipelinePicture picture{timebase_.seconds(Ticks{1} << bin_shift_), timebase_.seconds(end_)};
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
        if (!lanes_[index]) {
            continue;
        }
        const Lane& lane = *lanes_[index];
        PipelinePicture::Lane shown{index / lanes_of_layer,
                                    static_cast<Phase>(index % lanes_of_layer / steps),
                                    index % steps};
        for (std::size_t bin = 0; bin <= bins; ++bin) {
            const bool was_busy = shown.edges.size() % 2 == 1;
            if ((bin < bins && lane.test(bin)) != was_busy) {
                shown.edges.push_back(bin);
            }
        }
        picture.lanes.push_back(std::move(shown));
    }
    return picture;
}

}  // namespace crosstile
