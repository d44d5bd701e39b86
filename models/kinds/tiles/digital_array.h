#pragma once

#include "models/kinds/tile_model.h"

namespace crosstile {

/// What the digital kinds of tile share: integer operands, exact sums, and costs for each weight.
class DigitalArrayModel : public TileModel {
public:
    void set_numerics(AnalogParameters& analog) const override;

protected:
    /// As users would write them. Each is an assumption, which a part replaces.
    struct Defaults {
        const char* frequency;
        const char* mac_energy;
        const char* write_energy;
        const char* weight_area;
        const char* weight_leakage;
    };

    /// `name` is the section of its keys, and its component in reports.
    explicit DigitalArrayModel(std::string name) : name_(std::move(name)) {}

    void add_shared_keys(KeyList& keys, const Defaults& defaults);
    [[nodiscard]] Meter add_mac_meter(Meters& meters) const;
    /// Of weights that are loaded, and of gradients that are handed out.
    [[nodiscard]] Meter add_write_meter(Meters& meters) const;
    /// `volatile_share` of the leakage keeps the weights.
    [[nodiscard]] TileDesign with_footprint(const TileSpec& spec, double volatile_share) const;
    [[nodiscard]] Seconds cycle() const { return Seconds(1 / frequency_); }
    [[nodiscard]] const OperandWidths& widths() const { return widths_; }

private:
    std::string name_;
    OperandWidths widths_{8, 8};
    double frequency_ = 0;
    Joules mac_energy_;
    Joules write_energy_;
    Footprint weight_;
};

/// The vectors of a read or an update, and their products.
struct DigitalWork {
    explicit DigitalWork(const TileRequest& request);

    double vectors = 0;  ///< A part of one, where a job holds the update of one packed group.
    std::int64_t macs = 0;
};

}  // namespace crosstile
