#pragma once

#include "sim/network/import/onnx/import.h"

namespace crosstile {

/// Reads a network: YAML, ONNX or a topology CSV, by its extension, or a Hugging Face config or its
/// folder. Every fault is an InputError.
Graph load_workload(const std::filesystem::path& file, const ImportOptions& options = {});

/// A list of layers, or a Hugging Face config, since JSON is YAML too.
Graph load_yaml_workload(const std::filesystem::path& file, Task task);
/// SCALE-Sim's or NeuroSim's.
Graph load_topology_csv(const std::filesystem::path& file);

}  // namespace crosstile
