#include "models/base/kinds.h"

#include <algorithm>

namespace crosstile {

void check_kind_name(const std::string& section, const std::string& name,
                     const std::vector<std::string>& taken) {
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
        throw std::invalid_argument("the " + section + " kind '" + name +
                                    "' needs a name of lower-case letters, digits and underscores");
    }
    // A config may leave out a name's underscores, so they cannot tell two kinds apart.
    const auto bare = [](std::string text) {
        std::erase(text, '_');
        return text;
    };
    if (std::ranges::any_of(taken, [&](const auto& other) { return bare(other) == bare(name); })) {
        throw std::invalid_argument("the " + section + " kind '" + name + "' is registered twice");
    }
}

}  // namespace crosstile
