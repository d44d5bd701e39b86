#include "sim/cost/library/part.h"

#include <fmt/format.h>

namespace crosstile {
namespace {

/// The law alone, with no scaling.
double bare_value(const Figure& figure, Variables point, std::set<std::string>& warnings) {
    for (const auto& [name, ends] : figure.fitted) {
        const auto given = point.find(name);
        if (given != point.end() &&
            (given->second < ends.first * (1 - 1e-9) || given->second > ends.second * (1 + 1e-9))) {
            warnings.insert(
                fmt::format("the part {} is used at {} = {:.4g}, outside its fitted range of "
                            "{:.4g} to {:.4g}",
                            figure.label.substr(0, figure.label.rfind('.')), name, given->second,
                            ends.first, ends.second));
        }
    }
    for (const auto& [name, term] : figure.terms) {
        point[name] = term.value(point);
    }
    const double value = figure.unit * figure.law.value(point);
    if (value < 0) {
        figure.law.refuse(fmt::format("the formula gives a negative figure at {}",
                                      variables_text(point, figure.variables)));
    }
    return value;
}

double nominal_supply(const LibraryPart& scaling, double node, std::set<std::string>& warnings) {
    return bare_value(scaling.figures.at("nominal_supply"), {{"node", node}}, warnings);
}

double relative_cost(const LibraryPart& scaling, const std::string& what, double node,
                     double supply, std::set<std::string>& warnings) {
    const Figure& figure = scaling.figures.at(what);
    const Variables point{{"node", node},
                          {"supply", supply},
                          {"nominal_supply", nominal_supply(scaling, node, warnings)}};
    const double cost = bare_value(figure, point, warnings);
    if (cost == 0) {
        figure.law.refuse("the formula gives 0 at " + variables_text(point, figure.variables));
    }
    return cost;
}

const char* scaled_as(Dimension dimension) {
    switch (dimension) {
        case Dimension::energy:
            return "energy";
        case Dimension::time:
            return "time";
        case Dimension::area:
            return "area";
        case Dimension::power:
            return "power";
        default:
            return nullptr;
    }
}

}  // namespace

double Figure::factor_at(Corner corner) const {
    switch (corner) {
        case Corner::low:
            return low;
        case Corner::high:
            return high;
        case Corner::interval_low:
            return interval_low;
        case Corner::interval_high:
            return interval_high;
        default:
            return 1.0;
    }
}

std::string Figure::description() const {
    std::string all = text;
    for (const auto& [name, term] : terms) {
        all += fmt::format(", {} = {}", name, term.text());
    }
    if (made_in.node) {
        all += fmt::format(", at {:g} nm", *made_in.node);
    }
    if (made_in.supply) {
        all += fmt::format(" and {:g} V", *made_in.supply);
    }
    if (const char* what = scaled_as(dimension); scaling && what != nullptr) {
        all += fmt::format(", scaled as {} ({})", scaling->figures.at(what).text,
                           scaling->figures.at(what).label);
    }
    return all;
}

bool Figure::ignores(const Technology& technology) const {
    const bool follows_supply = dimension == Dimension::energy || dimension == Dimension::power;
    const bool is_other_node = technology.node && technology.node != made_in.node;
    const bool is_other_supply =
        follows_supply && technology.supply && technology.supply != made_in.supply;
    const bool knows_supply = variables.contains("supply");
    return !scaling && unit > 0 && !variables.contains("read_voltage") &&
           ((is_other_node && !variables.contains("node") && !knows_supply) ||
            (is_other_supply && !knows_supply));
}

double Figure::value(Variables point, const Technology& technology, Corner corner,
                     std::set<std::string>& warnings) const {
    const bool knows_node = variables.count("node") > 0;
    const bool knows_supply = variables.count("supply") > 0;
    const auto node = technology.node ? technology.node : made_in.node;
    // Without a word on it, a part runs as far from each node's nominal supply as from its own.
    const auto own_supply_at = [&](double at) {
        return made_in.supply && at == made_in.node.value_or(at)
                   ? *made_in.supply
                   : nominal_supply(*supplies, at, warnings) *
                         (made_in.supply
                              ? *made_in.supply / nominal_supply(*supplies, *made_in.node, warnings)
                              : 1.0);
    };
    auto supply = technology.supply;
    if (!supply) {
        supply = node && (scaling || knows_supply) ? own_supply_at(*node) : made_in.supply;
    }
    if ((knows_node && !node) || (knows_supply && !supply)) {
        law.refuse("the formula needs technology.node, or a node in the part");
    }
    if (node) {
        point["node"] = *node;
    }
    if (supply) {
        point["supply"] = *supply;
    }
    double result = bare_value(*this, point, warnings);
    // What a law takes as a variable, it has scaled already.
    if (const char* what = scaled_as(dimension); scaling && what != nullptr) {
        const double from_node = knows_node ? *node : *made_in.node;
        const double from_supply = knows_supply ? *supply : own_supply_at(from_node);
        if (from_node != *node || from_supply != *supply) {
            result *= relative_cost(*scaling, what, *node, *supply, warnings) /
                      relative_cost(*scaling, what, from_node, from_supply, warnings);
        }
    }
    return result * factor_at(corner);
}

}  // namespace crosstile
