#pragma once

#include <unordered_map>

#include "sim/compile/program.h"

// The first half of the cost model: what each actor asks of each unit in one step. Times are in
// seconds and energies in joules.

namespace crosstile {

struct Demand {
    std::vector<std::pair<std::size_t, double>> loads;  ///< A unit's number, and its busy time.
    double latency = 0;                                 ///< Of one firing, through idle units.
    double alone = 0;                                   ///< The whole step, without rivals.
    double energy = 0;
    double stops = 0;  ///< That single firings would make.
};

/// Bytes between two clusters. The number -1 - chip stands for that chip's centre.
using Traffic = std::map<std::pair<std::int64_t, std::int64_t>, double>;

/// What a kind of tile takes for one vector, or for loading a block. It asks the kind once.
class TilePrices {
public:
    struct Price {
        double interval = 0;
        double latency = 0;
        double energy = 0;
    };

    /// `rates` are by matrix.
    explicit TilePrices(std::vector<AssumedRates> rates) : rates_(std::move(rates)) {}

    const Price& of(const Target& target, std::size_t matrix, const Action& action);

private:
    using Key =
        std::tuple<std::size_t, TileGrade, TileOperation, std::int64_t, std::int64_t, std::int64_t>;

    std::vector<AssumedRates> rates_;
    std::map<Key, Price> known_;
};

class DemandMeter {
public:
    /// All arguments must outlive it.
    DemandMeter(const Target& target, const Program& program, TilePrices& prices);

    Demand measure(const Actor& actor);
    /// By unit: what holding it adds to its power at rest.
    [[nodiscard]] const std::vector<double>& held_power() const { return held_power_; }
    [[nodiscard]] const Traffic& traffic() const { return traffic_; }

private:
    struct Stop {
        std::size_t unit;
        double byte_time;
    };
    struct Way {
        std::vector<Stop> stops;
        double latency = 0;
        double byte_time = 0;  ///< At its slowest stop.
        double byte_energy = 0;
        double* traffic = nullptr;
    };

    std::size_t unit_of(ResourceKind kind, std::int64_t index, Watts leakage);
    const Way& way_between(const Place& from, const Place& to);
    void add_memory(const Place& place, Way& way);
    void add_links(std::int64_t chip, Point from, Point to, Way& way);
    /// Adds `share` of the step's firings on that plan. Returns the time of one of them.
    /// A cached attention's amount for one token.
    [[nodiscard]] std::int64_t at_full_length(const Actor& actor, const Amount& amount) const;
    double add_plan(const Actor& actor, const Plan& plan, std::int64_t firings, double share,
                    Demand& demand);
    void load(std::size_t unit, double time);
    /// Moves the loads that are open into `demand`, and returns the largest.
    double close_loads(Demand& demand);

    const Target& target_;
    const Program& program_;
    TilePrices& prices_;
    Grid mesh_;
    std::unordered_map<std::int64_t, std::size_t> units_;
    std::vector<double> held_power_;
    std::map<std::pair<Place, Place>, Way> ways_;
    Traffic traffic_;
    std::vector<double> open_;  ///< By unit.
    std::vector<std::size_t> opened_;
};

}  // namespace crosstile
