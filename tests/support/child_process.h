#pragma once

#include <functional>
#include <nlohmann/json.hpp>

namespace crosstile::test {

/// Runs `work` in a forked child and returns its result, since a process elaborates only once.
/// Whatever the child throws comes back as a std::runtime_error with the same text.
nlohmann::json in_child_process(const std::function<nlohmann::json()>& work);

}  // namespace crosstile::test
