#pragma once

#include <cmath>
#include <memory>
#include <optional>

#include "sim/cost/library/law.h"
#include "sim/cost/library/part_kinds.h"

namespace crosstile {

struct LibraryPart;

/// A process: its node in nm, and its supply in volts.
struct Technology {
    std::optional<double> node;
    std::optional<double> supply;
};

/// Rounded, so that a node is the same number however it was spelt.
inline double nanometres(double metres) { return std::round(metres * 1e15) / 1e6; }

/// Which end of their ranges, or of their validations' intervals, figures take.
enum class Corner { nominal, low, high, interval_low, interval_high };

/// One cost of a part. It carries all that it needs, so that another part can inherit it.
struct Figure {
    Law law;            ///< A plain value is the law "1".
    double unit = 1.0;  ///< The law's result times this is in SI base units.
    Dimension dimension = Dimension::none;
    std::string label;  ///< Such as "adc.sar.energy".
    std::string text;   ///< The value, or the law and its unit.
    Origin origin;
    std::string source;
    double low = 1.0;  ///< The ends of its range, as factors.
    double high = 1.0;
    double interval_low = 1.0;  ///< The ends of its validation's 80% interval, as factors.
    double interval_high = 1.0;
    std::vector<std::pair<std::string, Law>> terms;  ///< Those of `let` that it needs, in order.
    std::set<std::string> variables;                 ///< That the law and its terms use.
    std::map<std::string, std::pair<double, double>> fitted;
    Technology made_in;
    std::shared_ptr<const LibraryPart> scaling;
    std::shared_ptr<const LibraryPart>
        supplies;  ///< The scaling that knows a node's nominal supply.

    [[nodiscard]] double factor_at(Corner corner) const;
    /// Its law with all that bears on it.
    [[nodiscard]] std::string description() const;
    /// Whether it stays as it is, although `technology` is not its own.
    [[nodiscard]] bool ignores(const Technology& technology) const;
    /// In SI base units, in `technology`. Adds a line to `warnings` for use outside a fitted range.
    [[nodiscard]] double value(Variables point, const Technology& technology, Corner corner,
                               std::set<std::string>& warnings) const;
};

struct LibraryPart {
    std::string name;
    std::string about;
    Origin origin;
    std::string encoding;  ///< A DAC's, if it can drive only one.
    std::map<std::string, Figure> figures;
};

}  // namespace crosstile
