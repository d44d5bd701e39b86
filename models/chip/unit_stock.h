#pragma once

#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/transport/unit.h"

namespace crosstile {

/// A network needs more units of some kind than were built before the simulation started.
class OutOfUnits : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// SystemC builds no module once it runs. So a machine that gets its networks later builds units
/// ahead, and gives each a place when a path first names it. The stock is those units' probe, and
/// passes their events on under the names of their places.
class UnitStock : public Probe {
public:
    /// Builds a unit whose modules' names start with `stem`.
    using Maker = std::function<UnitPort*(const std::string& stem)>;

    void add(ResourceKind kind, std::int64_t count, const Maker& make);
    /// Takes every unit back. `probe` hears of those that are taken from now on.
    void recall(Probe& probe);
    /// Throws OutOfUnits.
    UnitPort* take(ResourceKind kind, const std::string& place);

    ResourceId add_resource(ResourceKind kind, const std::string& name) override;
    void book(const Booking& booking) override;
    void emit(const Event& event) override;

private:
    struct Spare {
        UnitPort* port;
        std::size_t first_resource;
        std::size_t end_resource;
    };
    struct Alias {
        ResourceKind kind;
        std::string suffix;  ///< What follows the stem in its name.
        ResourceId id = 0;
    };

    PerEnum<ResourceKind, std::vector<Spare>> spares_;
    PerEnum<ResourceKind, std::size_t> taken_;
    std::vector<Alias> aliases_;
    std::string stem_;
    Probe* probe_ = nullptr;
};

}  // namespace crosstile
