#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/cost_item.h"
#include "models/base/per_component.h"
#include "models/base/units.h"

// A kind declares a meter for each thing that it charges for, and books events to it. Energy is
// events times prices, and Meters::energy_of is the one place that multiplies them.

namespace crosstile {

/// Names a row of Meters. It means the same row in every table that was made from one another.
enum class Meter : std::uint16_t {};

struct Price {
    Joules energy;  ///< Of one event.
    Seconds time;   ///< Of one round. Events that happen side by side share a round.
};

struct MeterSpec {
    std::string name;         ///< The row in `--explain`, such as "adc".
    std::string component;    ///< The row in the report's energy: a built-in one or a new one.
    std::string events;       ///< What is counted, such as "conversions".
    std::string rounds;       ///< What takes the time; empty if the meter has none.
    std::string energy_keys;  ///< The config keys behind the price, with spaces between them.
    std::string time_keys;
};

/// What a unit did for one request. A meter or a count may be listed more than once.
class Usage {
public:
    struct Reading {
        Meter meter;
        ItemUse use;
    };

    template <typename Events, typename Rounds = double>
    void add(Meter meter, Events events, Rounds rounds = 0) {
        // Field by field, since copying an entry that was just put together stalls the processor.
        Reading& reading = readings_.emplace_back();
        reading.meter = meter;
        reading.use = {static_cast<double>(events), static_cast<double>(rounds)};
    }
    void count(Count what, std::int64_t amount) {
        if (amount != 0) {
            Tally& tally = tallies_.emplace_back();
            tally.what = what;
            tally.amount = amount;
        }
    }
    /// Adds all of `other`, `times` times.
    void add(const Usage& other, std::int64_t times);
    void multiply(std::int64_t factor);
    void clear() {
        readings_.clear();
        tallies_.clear();
    }

    [[nodiscard]] const std::vector<Reading>& readings() const { return readings_; }
    [[nodiscard]] const std::vector<Tally>& tallies() const { return tallies_; }
    [[nodiscard]] Counts counts() const;

private:
    std::vector<Reading> readings_;
    std::vector<Tally> tallies_;
};

/// Events and rounds summed over some work, by meter. It may be shorter than the table.
using MeterSums = std::vector<ItemUse>;

void add_sums(MeterSums& sums, const MeterSums& more);

/// The meters of one machine, with their prices in each phase.
class Meters {
public:
    struct Row {
        MeterSpec spec;
        PerEnum<Phase, std::optional<Price>> prices;
    };

    /// The first rows are kept for the names of CostItem, so that reports list them in one order.
    Meters();
    /// The same rows, with no prices yet.
    [[nodiscard]] Meters unpriced() const;

    /// Declares a meter for one phase, or for all. Kinds may share a meter by using one name.
    /// Throws std::invalid_argument if the price is negative, or differs from an earlier one.
    Meter add(const MeterSpec& spec, const Price& price, std::optional<Phase> phase = std::nullopt);
    /// Finds the row, or adds one without a price.
    Meter named(const std::string& name);
    [[nodiscard]] std::optional<Meter> find(const std::string& name) const;

    [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
    /// Throws std::logic_error if no kind has declared the meter for that phase.
    [[nodiscard]] const Price& price(Meter meter, Phase phase) const {
        const std::optional<Price>& held = rows_.at(static_cast<std::size_t>(meter)).prices[phase];
        if (!held) {
            refuse_unpriced(meter, phase);
        }
        return *held;
    }
    [[nodiscard]] Joules energy_of(const Usage::Reading& reading, Phase phase) const {
        return reading.use.events * price(reading.meter, phase).energy;
    }
    [[nodiscard]] Joules energy_of(const Usage& usage, Phase phase) const;
    [[nodiscard]] PerComponent<Joules> energy_of(const MeterSums& sums, Phase phase) const;

private:
    [[noreturn]] void refuse_unpriced(Meter meter, Phase phase) const;

    std::vector<Row> rows_;
};

}  // namespace crosstile
