#pragma once

#include <filesystem>

#include "sim/base/files.h"
#include "sim/graph/graph.h"
#include "sim/trace/ledger.h"

namespace crosstile {

/// A line of text for each transaction, streamed to a file.
class EventLog : public Collector {
public:
    EventLog(const std::filesystem::path& file, const Graph& graph);

    void collect(const Event& event, const Resource& resource) override;
    void commit() { output_.commit(); }

private:
    OutputFile output_;
    const Graph& graph_;
    Timebase timebase_;
};

}  // namespace crosstile
