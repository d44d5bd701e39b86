#pragma once

#include "models/base/timebase.h"
#include "models/transport/extension.h"

namespace crosstile {

/// A port or link: it carries one transfer at a time, and transfers overlap in its latency.
class Channel {
public:
    struct Passage {
        Service service;
        Ticks head;  ///< When the first byte comes out.
    };

    Channel(BytesPerSecond bandwidth, Seconds latency, const Timebase& /*timebase*/)
        : pipe_(bandwidth, latency) {}

    Passage carry(Envelope& envelope, Ticks arrival) {
        const auto passage = pipe_.carry(arrival, envelope.bytes);
        return {passage.service, envelope.pass(passage)};
    }

private:
    Pipe pipe_;
};

}  // namespace crosstile
