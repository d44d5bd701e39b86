#pragma once

#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "models/base/dimension.h"
#include "models/base/units.h"

namespace crosstile {

/// A config key that a kind declares, bound to the variable that takes its value.
struct KindKey {
    using Field = std::variant<bool*, std::int64_t*, double*, std::vector<double>*, Seconds*,
                               Joules*, Watts*, SquareMetres*, BytesPerSecond*>;

    std::string name;
    Field field;
    Dimension dimension = Dimension::none;  ///< Of a double; the unit types know their own.
    double lowest = 0.0;
    double highest = 1e9;
    std::string default_text;  ///< If empty, the variable's own value is the default.
    std::string source;
    std::string description;
    bool needs_values = false;
    bool needs_training = false;

    /// In SI base units.
    KindKey& range(double low, double high);
    KindKey& doc(std::string text);
    /// Each of these three takes the default as a user would write it, such as "10 ns".
    KindKey& defaults_to(std::string text);
    KindKey& cited(std::string text, std::string citation);
    /// For a cost figure without a source. Reports list it among their assumptions.
    KindKey& assumed(std::string text);
    /// A run in which the key has no effect warns of it.
    KindKey& functional_mode_only();
    KindKey& training_only();
};

/// The keys of one kind. Names are relative to the section in which the kind is chosen: `steps` of
/// an ADC is `adc.steps`.
class KeyList {
public:
    template <typename Value>
    KindKey& add(std::string name, Value& field, Dimension dimension = Dimension::none) {
        return own_.emplace_back(KindKey{std::move(name), &field, dimension});
    }
    /// Names keys that all kinds of a section are offered, such as a memory's `bandwidth`, as
    /// having an effect with this one. A name that ends in a dot stands for all below it.
    void use(const std::vector<std::string>& names) {
        used_.insert(used_.end(), names.begin(), names.end());
    }

    [[nodiscard]] const std::deque<KindKey>& own() const { return own_; }
    [[nodiscard]] const std::vector<std::string>& used() const { return used_; }

private:
    std::deque<KindKey> own_;
    std::vector<std::string> used_;
};

/// What a kind's check() throws. The user sees it with the file and line of the key.
class KeyError : public std::runtime_error {
public:
    KeyError(std::string relative_key, const std::string& why)
        : std::runtime_error(why), key(std::move(relative_key)) {}

    std::string key;
};

}  // namespace crosstile
