#pragma once

#include <map>
#include <string>
#include <string_view>

#include "models/base/vocabulary.h"

namespace crosstile {

/// A value for each built-in component, and for each further one that a kind has named.
template <typename Value>
class PerComponent {
public:
    PerComponent() = default;
    explicit PerComponent(const PerEnum<Component, Value>& built_in) : built_in_(built_in) {}

    Value& operator[](Component component) { return built_in_[component]; }
    const Value& operator[](Component component) const { return built_in_[component]; }
    Value& operator[](std::string_view name) {
        for (const Component component : every<Component>()) {
            if (name_of(component) == name) {
                return built_in_[component];
            }
        }
        return others_[std::string(name)];
    }

    /// Calls visit(name, value): the built-in components in their order, then the others by name.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (const Component component : every<Component>()) {
            visit(name_of(component), built_in_[component]);
        }
        for (const auto& [name, value] : others_) {
            visit(std::string_view(name), value);
        }
    }

    PerComponent& operator+=(const PerComponent& other) {
        built_in_ += other.built_in_;
        for (const auto& [name, value] : other.others_) {
            others_[name] += value;
        }
        return *this;
    }
    [[nodiscard]] Value sum() const {
        Value total = built_in_.sum();
        for (const auto& named : others_) {
            total += named.second;
        }
        return total;
    }

private:
    PerEnum<Component, Value> built_in_;
    std::map<std::string, Value> others_;
};

}  // namespace crosstile
