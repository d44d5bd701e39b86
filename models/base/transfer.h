#pragma once

#include <algorithm>
#include <cstdint>

#include "models/base/timebase.h"

namespace crosstile {

/// Where a move's bytes lie in a memory: from `offset` on, in a ring of `size` bytes at `base`.
struct Extent {
    std::uint64_t base = 0;
    std::int64_t size = 0;  ///< 0 if they do not wrap around.
    std::int64_t offset = 0;

    /// Calls visit(address, length) for each run of adjacent addresses among `bytes` bytes.
    template <typename Visit>
    void for_each_run(std::int64_t bytes, Visit visit) const {
        for (std::int64_t at = size > 0 ? offset % size : offset; bytes > 0; at = 0) {
            const std::int64_t length = size > 0 ? std::min(bytes, size - at) : bytes;
            visit(base + static_cast<std::uint64_t>(at), length);
            bytes -= length;
        }
    }
};

/// Bytes that come to a memory or a link.
struct Transfer {
    Ticks arrival = 0;
    std::int64_t bytes = 0;
    bool is_write = false;
    Extent extent;  ///< For a memory.
};

/// How a transfer went through. Its first byte comes out `latency` after the service starts.
struct Passage {
    Service service;
    Ticks latency = 0;
};

/// A port or a link: it carries one transfer at a time, and transfers overlap in its latency.
class Pipe {
public:
    Pipe(BytesPerSecond bandwidth, Seconds latency)
        : bandwidth_(bandwidth), latency_(Timebase().ticks(latency)) {}

    Passage carry(Ticks arrival, std::int64_t bytes) {
        const Seconds duration = transfer_time(static_cast<double>(bytes), bandwidth_);
        Service service = server_.serve(arrival, Timebase().ticks(duration));
        service.end = later(service.end, latency_);
        return {service, latency_};
    }

private:
    BytesPerSecond bandwidth_;
    Ticks latency_;
    Server server_;
};

}  // namespace crosstile
