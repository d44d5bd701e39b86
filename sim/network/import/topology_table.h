#pragma once

#include "sim/network/import/topology_columns.h"

namespace crosstile {

struct TopologyTable {
    CsvRow header;  ///< Without fields if the file has none.
    TopologyColumns columns;
    std::vector<CsvRow> rows;  ///< One for each layer, without titles, comments, units and sums.
};

TopologyTable read_topology_table(const std::filesystem::path& file,
                                  std::vector<std::string>& assumptions);

}  // namespace crosstile
