#pragma once

#include <filesystem>
#include <map>

#include "sim/io/files.h"
#include "sim/network/graph/graph.h"
#include "sim/trace/ledger.h"

namespace crosstile {

/// A line of text for each transaction, streamed to a file. Those of a layout conversion also say
/// what is converted, and by how much they lengthen the time in which any resource works for it.
class EventLog : public Collector {
public:
    EventLog(const std::filesystem::path& file, const Graph& graph);

    void collect(const Booking& event, const Resource& resource) override;
    void commit() { output_.commit(); }

private:
    struct Reorder {
        std::string shape;
        std::string source;
        std::string destination;
        PerEnum<Phase, IntervalUnion> busy;
    };

    std::string reorder_fields(const Booking& event);

    OutputFile output_;
    const Graph& graph_;
    Timebase timebase_;
    std::map<NodeId, Reorder> reorders_;
};

}  // namespace crosstile
