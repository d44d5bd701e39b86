#pragma once

#include <map>

#include "models/kinds/machine_design.h"
#include "sim/cost/machine_spec.h"
#include "sim/network/graph/graph.h"

namespace crosstile {

/// A type of tile, with the converters that a layer asks for.
struct TileGrade {
    std::size_t type = 0;
    std::optional<std::int64_t> dac_bits;
    std::optional<std::int64_t> adc_bits;

    auto operator<=>(const TileGrade&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// A config's machine with every law applied, for each grade of tile that a layer could be on.
class MachineCosts {
public:
    /// Meters keep the rows that they have in `earlier`.
    MachineCosts(const Graph& graph, const Config& config, Task task, const Meters& earlier = {});

    /// With the config's own tiles.
    [[nodiscard]] const MachineDesign& design() const { return *design_; }
    [[nodiscard]] const MachineSpec& spec() const { return design_->spec; }
    [[nodiscard]] const MachineDesign& design_of(const TileGrade& grade) const;
    /// Null for the config's own tiles.
    [[nodiscard]] std::shared_ptr<const Precision> precision_of(const TileGrade& grade) const;
    /// Of one array, with converters that are large enough for each of `grades`.
    [[nodiscard]] PerComponent<Footprint> footprint_of(std::size_t type,
                                                       const std::set<TileGrade>& grades) const;
    /// The optimizer's included.
    [[nodiscard]] std::int64_t arrays_per_tile(std::size_t type) const;
    /// Every row that any layer has.
    [[nodiscard]] const Meters& all_meters() const { return design_->meters; }
    /// Of laws that the reads of that grade use outside their fitted range.
    [[nodiscard]] const std::set<std::string>& warnings_of(const TileGrade& grade) const;

private:
    struct Variant {
        std::shared_ptr<const Precision> precision;
        PerComponent<Footprint> footprint;
        std::set<std::string> warnings;
    };

    void add_variant(const TileGrade& grade, const Config& config, Task task, Meters& rows);

    std::shared_ptr<const MachineDesign> design_;
    std::map<TileGrade, Variant> variants_;
};

/// A digital tile has no converters, so a layer's bits mean nothing on it.
TileGrade grade_of(const Layer& layer, std::size_t type, const Config& config);

}  // namespace crosstile
