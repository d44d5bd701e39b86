#pragma once

#include <filesystem>

#include "sim/io/input_error.h"
#include "sim/network/ops/window.h"

namespace crosstile {

/// Every row is a convolution; a matrix product is one of 1 x 1.
struct TopologyRow {
    std::string name;
    Origin origin;
    Shape input;  ///< Channels, height and width.
    WindowOptions window;
    std::int64_t filters = 1;
    std::int64_t groups = 1;
    bool pools = false;
    bool may_include_padding = false;  ///< In its input size, where SCALE-Sim's authors put it.
};

std::vector<TopologyRow> read_topology(const std::filesystem::path& file,
                                       std::vector<std::string>& assumptions);

}  // namespace crosstile
