#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

namespace crosstile {

/// The samples of one stream that are in use. A sample appears, as zeros or as the host supplies
/// it, when it is first asked for.
class StreamValues {
public:
    using Feed = std::function<void(std::int64_t sample, float* values)>;
    using Sink = std::function<void(std::int64_t sample, const float* values)>;

    /// Released samples by their size, which streams share so that their memory stays warm.
    using Spares = std::map<std::size_t, std::vector<std::vector<float>>>;

    StreamValues(std::int64_t words, Spares& spares)
        : words_(static_cast<std::size_t>(words)), spare_(spares[words_]) {}

    /// For a new job, whose samples count from 0.
    void restart() {
        release(INT64_MAX, true);
        first_ = complete_ = released_ = 0;
        feed = nullptr;
        sinks.clear();
    }

    /// Null if the sample has been released, which happens only to one that nothing touches.
    float* at(std::int64_t sample) {
        if (sample < first_) {
            return nullptr;
        }
        while (first_ + static_cast<std::int64_t>(samples_.size()) <= sample) {
            std::vector<float>& values = samples_.emplace_back();
            if (!spare_.empty()) {
                values.swap(spare_.back());
                spare_.pop_back();
            }
            values.assign(words_, 0.0F);
            if (feed) {
                feed(first_ + static_cast<std::int64_t>(samples_.size()) - 1, values.data());
            }
        }
        return samples_[static_cast<std::size_t>(sample - first_)].data();
    }

    void complete(std::int64_t end) {
        for (; complete_ < end; ++complete_) {
            for (const Sink& sink : sinks) {
                sink(complete_, at(complete_));
            }
        }
        release(released_);
    }

    void release(std::int64_t end, bool even_unfinished = false) {
        released_ = end;
        for (; !samples_.empty() &&
               first_ < (feed || even_unfinished ? end : std::min(end, complete_));
             ++first_) {
            spare_.push_back(std::move(samples_.front()));
            samples_.pop_front();
        }
    }

    Feed feed;
    std::vector<Sink> sinks;

private:
    std::size_t words_;
    std::deque<std::vector<float>> samples_;
    std::vector<std::vector<float>>& spare_;
    std::int64_t first_ = 0;
    std::int64_t complete_ = 0;
    std::int64_t released_ = 0;
};

}  // namespace crosstile
