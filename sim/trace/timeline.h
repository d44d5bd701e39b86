#pragma once

#include <filesystem>
#include <map>

#include "sim/base/files.h"
#include "sim/graph/graph.h"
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

    void collect(const Event& event, const Resource& resource) override;
    void commit();

    [[nodiscard]] std::int64_t slices() const { return slices_; }

private:
    struct Track {
        Ticks free_at = 0;
        std::size_t process = 0;  ///< 0 until the track has been named in the file.
    };

    std::size_t name_track(ResourceId id, const Resource& resource);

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
