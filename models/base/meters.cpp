#include "models/base/meters.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace crosstile {

void Usage::add(const Usage& other, std::int64_t times) {
    if (times == 0) {
        return;
    }
    const auto factor = static_cast<double>(times);
    for (const Reading& reading : other.readings_) {
        add(reading.meter, factor * reading.use.events, factor * reading.use.rounds);
    }
    for (const Tally& tally : other.tallies_) {
        count(tally.what, times * tally.amount);
    }
}

void Usage::multiply(std::int64_t factor) {
    for (Reading& reading : readings_) {
        reading.use.events *= static_cast<double>(factor);
        reading.use.rounds *= static_cast<double>(factor);
    }
    for (Tally& tally : tallies_) {
        tally.amount *= factor;
    }
}

Counts Usage::counts() const {
    Counts sums;
    for (const Tally& tally : tallies_) {
        sums[tally.what] += tally.amount;
    }
    return sums;
}

void add_sums(MeterSums& sums, const MeterSums& more) {
    sums.resize(std::max(sums.size(), more.size()));
    for (std::size_t row = 0; row < more.size(); ++row) {
        sums[row] += more[row];
    }
}

Meters::Meters() {
    for (const CostItem item : every<CostItem>()) {
        rows_.push_back({{.name = std::string(name_of(item))}});
    }
}

Meters Meters::unpriced() const {
    Meters copy = *this;
    for (Row& row : copy.rows_) {
        row.prices = {};
    }
    return copy;
}

std::optional<Meter> Meters::find(const std::string& name) const {
    const auto row = std::find_if(rows_.begin(), rows_.end(),
                                  [&](const Row& each) { return each.spec.name == name; });
    return row == rows_.end() ? std::nullopt
                              : std::optional(static_cast<Meter>(row - rows_.begin()));
}

Meter Meters::named(const std::string& name) {
    if (const auto known = find(name)) {
        return *known;
    }
    rows_.push_back({{.name = name}});
    return static_cast<Meter>(rows_.size() - 1);
}

Meter Meters::add(const MeterSpec& spec, const Price& price, std::optional<Phase> phase) {
    const auto refuse = [&](const std::string& why) {
        throw std::invalid_argument("the meter '" + spec.name + "' " + why);
    };
    if (spec.name.empty() || spec.component.empty() ||
        spec.component == name_of(Component::leakage)) {
        refuse("needs a name, and a component other than 'static'");
    }
    if (!(price.energy.value() >= 0 && std::isfinite(price.energy.value()) &&
          price.time.value() >= 0)) {
        refuse("has a price that is negative or not a number");
    }
    const Meter meter = named(spec.name);
    Row& row = rows_[static_cast<std::size_t>(meter)];
    if (!row.spec.component.empty() && row.spec.component != spec.component) {
        refuse("is declared for two components, " + row.spec.component + " and " + spec.component);
    }
    row.spec = spec;
    for (const Phase each : every<Phase>()) {
        std::optional<Price>& held = row.prices[each];
        if (phase.value_or(each) != each) {
            continue;
        }
        if (held && (held->energy != price.energy || held->time != price.time)) {
            refuse("is declared twice with different prices; give each a name of its own");
        }
        held = price;
    }
    return meter;
}

void Meters::refuse_unpriced(Meter meter, Phase phase) const {
    throw std::logic_error("the meter '" + rows_[static_cast<std::size_t>(meter)].spec.name +
                           "' has events but no price in the " + std::string(name_of(phase)) +
                           " phase");
}

Joules Meters::energy_of(const Usage& usage, Phase phase) const {
    Joules energy;
    for (const Usage::Reading& reading : usage.readings()) {
        energy += energy_of(reading, phase);
    }
    return energy;
}

PerComponent<Joules> Meters::energy_of(const MeterSums& sums, Phase phase) const {
    PerComponent<Joules> energy;
    for (std::size_t row = 0; row < sums.size(); ++row) {
        if (sums[row].events > 0) {
            energy[rows_.at(row).spec.component] +=
                energy_of(Usage::Reading{static_cast<Meter>(row), sums[row]}, phase);
        }
    }
    return energy;
}

}  // namespace crosstile
