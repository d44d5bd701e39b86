#pragma once

#include <filesystem>

#include "sim/io/yaml.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// Whether a parsed file is a Hugging Face config rather than a list of layers.
bool is_hugging_face_config(const Yaml& root, const std::filesystem::path& file);

/// One token of a causal language model. A file named config.json has the weights of the
/// safetensors files beside it, which are opened only when a parameter is loaded.
Graph load_hugging_face(const Yaml& root, const std::filesystem::path& file, Task task);

}  // namespace crosstile
