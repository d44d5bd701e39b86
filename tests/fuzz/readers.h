#pragma once

#include <functional>
#include <map>
#include <string>

namespace crosstile::test {

/// By name. Each takes a file's bytes, and either reads them or throws InputError. They write
/// into the current folder, which must hold the `net.yaml` that profiles and checkpoints are for.
const std::map<std::string, std::function<void(const std::string& bytes)>>& fuzzed_readers();

}  // namespace crosstile::test
