#pragma once

#include "sim/network/import/onnx/import.h"

namespace crosstile {

/// Reads a network: YAML, ONNX or a topology CSV, by its extension. Every fault is an InputError.
Graph load_workload(const std::filesystem::path& file, const ImportOptions& options = {});

Graph load_yaml_workload(const std::filesystem::path& file);
/// SCALE-Sim's or NeuroSim's.
Graph load_topology_csv(const std::filesystem::path& file);

}  // namespace crosstile
