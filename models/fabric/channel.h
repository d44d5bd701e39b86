#pragma once

#include "models/transport/extension.h"
#include "models/transport/timebase.h"

namespace crosstile {

/// A port or link: it carries one transfer at a time, and transfers overlap in its latency.
class Channel {
public:
    struct Passage {
        Service service;
        Ticks head;  ///< When the first byte comes out.
    };

    Channel(BytesPerSecond bandwidth, Seconds latency, const Timebase& timebase)
        : bandwidth_(bandwidth), latency_(timebase.ticks(latency)), timebase_(timebase) {}

    Passage carry(Envelope& envelope, Ticks arrival) {
        const Seconds duration = transfer_time(static_cast<double>(envelope.bytes), bandwidth_);
        Service service = server_.serve(arrival, timebase_.ticks(duration));
        service.end = later(service.end, latency_);
        // The last byte cannot leave before it has come in.
        envelope.tail = std::max(service.end, later(envelope.tail, latency_));
        return {service, later(service.start, latency_)};
    }

private:
    BytesPerSecond bandwidth_;
    Ticks latency_;
    Timebase timebase_;
    Server server_;
};

}  // namespace crosstile
