#pragma once

#include <filesystem>
#include <map>

#include "sim/io/files.h"
#include "sim/network/graph/graph.h"
#include "sim/trace/ledger.h"

namespace crosstile {

/// A stretch of simulated time. Without `to`, it lasts until the run ends.
struct TimeWindow {
    Seconds from;
    std::optional<Seconds> to;
};

/// From "FROM:TO", such as "1ms:1.2ms"; either may be left out. Throws InputError.
TimeWindow parse_time_window(const std::string& text, const Origin& origin);

/// Chrome trace JSON with a track for each resource, streamed to a file. A slice is the time for
/// which a transaction kept its resource, so the slices of a track never overlap.
class Timeline : public Collector {
public:
    Timeline(const std::filesystem::path& file, const Graph& graph, TimeWindow window);

    void collect(const Booking& event, const Resource& resource) override;
    void collect_power(Ticks from, Ticks to, Watts power) override;
    void commit();

    [[nodiscard]] std::int64_t slices() const { return slices_; }

private:
    /// Transactions of a layer that would have no length of their own join their neighbour's
    /// slice, or Perfetto would stack dozens of them.
    struct Slice {
        Tag tag;
        std::int64_t start_ns = 0;
        std::int64_t end_ns = 0;
        Ticks queued = 0;
        Ticks occupied = 0;
        Ticks done = 0;
        std::int64_t transactions = 0;
        Joules energy;
        Counts counts;
    };

    struct Track {
        Slice open;
        Ticks free_at = 0;
        std::size_t process = 0;  ///< 0 until the track has been named in the file.
    };

    std::size_t name_track(ResourceId id, const Resource& resource);
    void write_slice(ResourceId id);
    [[nodiscard]] double nanoseconds(Ticks time) const {
        return timebase_.seconds(time).value() * 1e9;
    }

    OutputFile output_;
    TimeWindow window_;
    Timebase timebase_;
    std::vector<std::string> layer_names_;  ///< As JSON strings.
    std::vector<Track> tracks_;
    std::map<std::string, std::size_t> processes_;
    std::string line_;
    std::int64_t slices_ = 0;
};

}  // namespace crosstile
