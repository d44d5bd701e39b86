#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/base/key_list.h"

namespace crosstile {

/// The base of what a config chooses by name: a tile, an ADC, a memory or a network. Each config
/// gets a copy of the registered object, and writes the kind's keys into that copy's members.
class Kind {
public:
    virtual ~Kind() = default;

    virtual void add_keys(KeyList& /*keys*/) {}
    /// Called once the keys are set. Throws KeyError for values that cannot work together.
    virtual void check() const {}
};

/// The same for kinds that also share a struct of parameters with the others of their section.
template <typename Shared>
class KindWith {
public:
    virtual ~KindWith() = default;

    virtual void add_keys(KeyList& /*keys*/, Shared& /*shared*/) {}
    virtual void check(const Shared& /*shared*/) const {}
};

/// Throws std::invalid_argument unless `name` can be written in a config and differs from `taken`.
void check_kind_name(const std::string& section, const std::string& name,
                     const std::vector<std::string>& taken);

/// The kinds of one section, in the order of their registration.
template <typename Model>
class Kinds {
public:
    /// `section` is for messages: "tile", "ADC".
    explicit Kinds(std::string section) : section_(std::move(section)) {}

    /// `Concrete` must be copyable. Throws std::invalid_argument if the name is taken.
    template <typename Concrete, typename... Arguments>
    void add(const std::string& name, Arguments&&... arguments) {
        check_kind_name(section_, name, names_);
        entries_.push_back({std::make_shared<const Concrete>(std::forward<Arguments>(arguments)...),
                            [](const Model& from) -> std::unique_ptr<Model> {
                                return std::make_unique<Concrete>(
                                    static_cast<const Concrete&>(from));
                            },
                            [](Model& to, const Model& from) {
                                static_cast<Concrete&>(to) = static_cast<const Concrete&>(from);
                            }});
        names_.push_back(name);
    }

    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    /// The object as it was registered.
    [[nodiscard]] const Model& at(std::size_t index) const {
        return *entries_.at(index).registered;
    }
    /// `from` and `to` must be of the kind at `index`.
    [[nodiscard]] std::unique_ptr<Model> copy(std::size_t index, const Model& from) const {
        return entries_[index].copy(from);
    }
    void assign(std::size_t index, Model& to, const Model& from) const {
        entries_[index].assign(to, from);
    }

private:
    struct Entry {
        std::shared_ptr<const Model> registered;
        std::unique_ptr<Model> (*copy)(const Model&);
        void (*assign)(Model&, const Model&);
    };

    std::string section_;
    std::vector<std::string> names_;
    std::vector<Entry> entries_;
};

}  // namespace crosstile
