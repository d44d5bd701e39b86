#include "sim/cost/library/part_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/text.h"

namespace crosstile {
namespace {

using Ranges = std::map<std::string, std::pair<double, double>>;

bool is_among(const std::string& name, const std::vector<std::string>& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

[[noreturn]] void expect(const Yaml& given, const std::string& label, const std::string& what) {
    throw InputError(given.origin,
                     fmt::format("{}: expected {}, got {}", label, what, given.describe()));
}

void check_keys(const Yaml& map, const std::string& label, const std::vector<std::string>& known) {
    if (map.kind != Yaml::Kind::map) {
        expect(map, label, "a map with some of " + joined(known));
    }
    std::set<std::string> seen;
    for (const Yaml::Entry& entry : map.entries) {
        if (!is_among(lower_case(entry.key), known)) {
            throw InputError(entry.origin, fmt::format("{}: unknown key {}, expected one of {}{}",
                                                       label, in_quotes(entry.key), joined(known),
                                                       suggestion(entry.key, known)));
        }
        if (!seen.insert(lower_case(entry.key)).second) {
            throw InputError(entry.origin,
                             fmt::format("{}: duplicate key {}", label, in_quotes(entry.key)));
        }
    }
}

std::string text_in(const Yaml& map, const std::string& key, const std::string& label,
                    const std::string& otherwise = "") {
    const Yaml* given = map.find(key);
    if (given != nullptr && (given->kind != Yaml::Kind::scalar || trimmed(given->text).empty())) {
        expect(*given, label + "." + key, "text");
    }
    return given == nullptr ? otherwise : std::string(trimmed(given->text));
}

double amount_of(const Yaml& given, Dimension dimension, const std::string& label) {
    const auto value = parse_quantity(given.text, dimension);
    if (!value || *value < 0) {
        expect(given, label, fmt::format("{} that is not negative", describe(dimension)));
    }
    // In base units this would be huge, so the unit was forgotten.
    if (parse_number(given.text) >= 1e-3 &&
        (dimension == Dimension::energy || dimension == Dimension::area ||
         dimension == Dimension::time)) {
        expect(given, label, fmt::format("{} with its unit", describe(dimension)));
    }
    return *value;
}

std::pair<double, double> ends_of(const Yaml& given, Dimension dimension,
                                  const std::string& label) {
    if (given.items.size() != 2) {
        expect(given, label, "[lowest, highest]");
    }
    const std::pair ends{amount_of(*given.items[0], dimension, label),
                         amount_of(*given.items[1], dimension, label)};
    if (ends.first > ends.second) {
        throw InputError(given.origin, label + ": the lowest is above the highest");
    }
    return ends;
}

std::vector<std::string> variables_of(const FigureKind& kind) {
    if (kind.name == "nominal_supply") {
        return {"node"};
    }
    return split(trimmed(kind.variables + " node supply"), ' ');
}

class PartReader {
public:
    PartReader(const PartKind& kind, const Yaml::Entry& entry, const PartFinder& find)
        : kind_(kind),
          entry_(entry),
          map_(*entry.value),
          find_(find),
          label_(kind.name + "." + printable(entry.key)) {
        for (const FigureKind& figure : kind.figures) {
            for (const std::string& name : variables_of(figure)) {
                if (!is_among(name, variables_)) {
                    variables_.push_back(name);
                }
            }
        }
    }

    LibraryPart read() {
        check_keys(map_, label_, known_keys());
        LibraryPart part;
        if (const Yaml* base = map_.find("based_on")) {
            part = *find_(kind_.name, *base, label_ + ".based_on");
        }
        part.name = entry_.key;
        part.origin = entry_.origin;
        part.about = text_in(map_, "about", label_, part.about);
        part.encoding = text_in(map_, "encoding", label_, part.encoding);
        read_technology();
        read_terms();
        const Ranges fitted = fitted_in(map_, label_, variables_);
        for (const FigureKind& kind : kind_.figures) {
            const auto inherited = part.figures.find(kind.name);
            const bool inherits = inherited != part.figures.end();
            if (const Yaml* given = map_.find(kind.name)) {
                part.figures.insert_or_assign(
                    kind.name, read_figure(kind, *given, inherits ? &inherited->second : nullptr));
            } else if (kind.is_required && !inherits) {
                throw InputError(entry_.origin,
                                 fmt::format("{}: {} is missing; expected {} or a law", label_,
                                             kind.name, describe(kind.dimension)));
            }
        }
        for (auto& [name, figure] : part.figures) {
            figure.label = label_ + "." + name;
            if (map_.find("scaling") != nullptr) {
                figure.scaling = scaling_;
                figure.supplies = supplies_;
            }
            if (figure.scaling && !figure.made_in.node) {
                throw InputError(entry_.origin, label_ +
                                                    ": node is missing; give the node of its "
                                                    "figures, or write \"scaling: none\"");
            }
            const Yaml* own = map_.find(name);
            const Ranges narrower =
                own == nullptr ? Ranges() : fitted_in(*own, figure.label, variables_);
            for (const Ranges* ranges : {&fitted, &narrower}) {
                for (const auto& [variable, ends] : *ranges) {
                    figure.fitted[variable] = ends;
                }
            }
        }
        read_validation(part);
        refuse_idle_entries();
        if (kind_.name == "validation") {
            check_intervals(part);
        }
        return part;
    }

private:
    void read_validation(LibraryPart& part) const {
        const Yaml* name = map_.find("validation");
        if (name == nullptr) {
            return;
        }
        const bool is_none = lower_case(text_in(map_, "validation", label_)) == "none";
        const auto validation =
            is_none ? nullptr : find_("validation", *name, label_ + ".validation");
        for (const FigureKind& kind : kind_.figures) {
            if (kind.is_validated && part.figures.contains(kind.name)) {
                const std::string what = kind.dimension == Dimension::area ? "area" : "energy";
                Figure& figure = part.figures.at(kind.name);
                figure.interval_low = validation ? validation->figures.at(what + "_low").unit : 1.0;
                figure.interval_high =
                    validation ? validation->figures.at(what + "_high").unit : 1.0;
            }
        }
    }

    static void check_intervals(const LibraryPart& validation) {
        for (const auto& [name, figure] : validation.figures) {
            if (figure.law.text() != "1" || figure.unit <= 0 || figure.unit > 1e6) {
                figure.law.refuse("expected a plain factor above 0, up to 1e6");
            }
        }
        for (const std::string what : {"energy", "area"}) {
            const Figure& low = validation.figures.at(what + "_low");
            if (low.unit > validation.figures.at(what + "_high").unit) {
                low.law.refuse("it is above " + what + "_high");
            }
        }
    }

    /// An inherited figure keeps the node, supply and terms that it was written for.
    void refuse_idle_entries() const {
        for (const char* key : {"node", "supply"}) {
            if (const Yaml* given = map_.find(key); given != nullptr && !has_own_figure_) {
                throw InputError(given->origin,
                                 fmt::format("{}.{}: it says where the part's own values and laws "
                                             "hold, and there are none; set technology.{} instead",
                                             label_, key, key));
            }
        }
        for (const auto& [name, law] : terms_) {
            if (!used_terms_.contains(name)) {
                law.refuse("none of the part's own laws uses it");
            }
        }
    }
    [[nodiscard]] std::vector<std::string> known_keys() const {
        std::vector<std::string> keys;
        for (const FigureKind& figure : kind_.figures) {
            keys.push_back(figure.name);
        }
        keys.insert(keys.end(), {"about", "source", "based_on", "let", "fitted"});
        if (kind_.is_hardware()) {
            keys.insert(keys.end(), {"node", "supply", "scaling"});
        }
        if (std::ranges::any_of(kind_.figures, &FigureKind::is_validated)) {
            keys.emplace_back("validation");
        }
        if (kind_.name == "dac") {
            keys.emplace_back("encoding");
        }
        return keys;
    }

    void read_technology() {
        if (const Yaml* node = map_.find("node")) {
            made_in_.node = nanometres(parse_quantity(node->text, Dimension::length).value_or(0));
            if (made_in_.node < 1 || made_in_.node > 1e4) {
                expect(*node, label_ + ".node", "a length from 1 nm to 10 µm, such as 28 nm");
            }
        }
        if (const Yaml* supply = map_.find("supply")) {
            made_in_.supply = parse_quantity(supply->text, Dimension::voltage);
            if (!(made_in_.supply > 0 && made_in_.supply <= 100)) {
                expect(*supply, label_ + ".supply", "a voltage above 0, such as 0.9 V");
            }
        }
        if (!kind_.is_hardware()) {
            return;
        }
        const auto named = [&](const std::string& name) {
            const Yaml* given = map_.find("scaling");
            return find_(
                "scaling",
                {Yaml::Kind::scalar, given == nullptr ? entry_.origin : given->origin, name},
                label_ + ".scaling");
        };
        const std::string name = text_in(map_, "scaling", label_, kind_.scaling);
        scaling_ = lower_case(name) == "none" ? nullptr : named(name);
        supplies_ = scaling_ ? scaling_ : named("logic");
    }

    void read_terms() {
        const Yaml* terms = map_.find("let");
        if (terms == nullptr) {
            return;
        }
        if (terms->kind != Yaml::Kind::map) {
            expect(*terms, label_ + ".let", "a map from names to formulas");
        }
        std::vector<std::string> known = variables_;
        for (const Yaml::Entry& term : terms->entries) {
            const std::string label = label_ + ".let." + printable(term.key);
            if (term.value->kind != Yaml::Kind::scalar) {
                expect(*term.value, label, "a formula");
            }
            const Law law(term.value->text, term.origin, label);
            if (is_among(term.key, known)) {
                law.refuse("this name is a variable already");
            }
            check_names(law, law.names(), known);
            terms_.emplace_back(term.key, law);
            known.push_back(term.key);
        }
    }

    static void check_names(const Law& law, const std::set<std::string>& names,
                            const std::vector<std::string>& known) {
        for (const std::string& name : names) {
            if (!is_among(name, known)) {
                law.refuse(fmt::format("{} is not known here, expected one of {}{}",
                                       in_quotes(name), joined(known), suggestion(name, known)));
            }
        }
    }

    static Ranges fitted_in(const Yaml& map, const std::string& label,
                            const std::vector<std::string>& variables) {
        Ranges ranges;
        if (const Yaml* fitted = map.find("fitted")) {
            check_keys(*fitted, label + ".fitted", variables);
            for (const Yaml::Entry& entry : fitted->entries) {
                ranges[lower_case(entry.key)] =
                    ends_of(*entry.value, Dimension::none, label + ".fitted." + entry.key);
            }
        }
        return ranges;
    }

    [[nodiscard]] Figure read_figure(const FigureKind& kind, const Yaml& given,
                                     const Figure* inherited) {
        const std::string label = label_ + "." + kind.name;
        if (given.kind != Yaml::Kind::scalar) {
            check_keys(given, label,
                       {"value", "law", "unit", "factor", "range", "spread", "source", "fitted"});
        }
        const Yaml* value = given.kind == Yaml::Kind::scalar ? &given : given.find("value");
        const Yaml* law = given.find("law");
        const Yaml* factor = given.find("factor");
        if (std::ranges::count(std::array{value, law, factor}, nullptr) != 2) {
            throw InputError(given.origin,
                             label + ": expected exactly one of value, law and factor");
        }
        if (const Yaml* unit = given.find("unit"); unit != nullptr && law == nullptr) {
            throw InputError(unit->origin, label + ".unit: only a law has one");
        }
        Figure figure = factor != nullptr ? multiple_of(inherited, *factor, label)
                        : law != nullptr  ? law_figure(kind, given, label)
                                          : own_figure(kind, Law("1", given.origin, label));
        if (value != nullptr) {
            figure.unit = amount_of(*value, kind.dimension, label);
            figure.text = trimmed(value->text);
        }
        figure.origin = given.origin;
        figure.source = text_in(given, "source", label, text_in(map_, "source", label_));
        if (figure.source.empty()) {
            throw InputError(given.origin, label +
                                               ": source is missing; cite one here or in the "
                                               "part, or write \"source: assumption\"");
        }
        read_range(given, value != nullptr, label, figure);
        return figure;
    }

    static Figure multiple_of(const Figure* inherited, const Yaml& factor,
                              const std::string& label) {
        if (inherited == nullptr) {
            throw InputError(factor.origin,
                             label + ".factor: expected based_on to name a part with this figure");
        }
        Figure figure = *inherited;
        figure.unit *= amount_of(factor, Dimension::none, label + ".factor");
        figure.text = fmt::format("{} * ({})", trimmed(factor.text), inherited->text);
        figure.low = figure.high = figure.interval_low = figure.interval_high = 1.0;
        return figure;
    }

    [[nodiscard]] Figure law_figure(const FigureKind& kind, const Yaml& given,
                                    const std::string& label) {
        Figure figure =
            own_figure(kind, Law(text_in(given, "law", label), given.find("law")->origin, label));
        const std::string unit = text_in(given, "unit", label);
        const auto one = parse_quantity("1 " + unit, kind.dimension);
        if (!one || unit.empty() != (kind.dimension == Dimension::none)) {
            throw InputError(given.origin, fmt::format("{}.unit: expected {}, got {}", label,
                                                       kind.dimension == Dimension::none
                                                           ? "none"
                                                           : fmt::format("the unit of {}",
                                                                         describe(kind.dimension)),
                                                       unit.empty() ? "nothing" : in_quotes(unit)));
        }
        figure.unit = *one;
        figure.text = figure.law.text() + (unit.empty() ? "" : " [" + unit + "]");
        return figure;
    }

    [[nodiscard]] Figure own_figure(const FigureKind& kind, const Law& law) {
        Figure figure{.law = law,
                      .dimension = kind.dimension,
                      .variables = law.names(),
                      .made_in = made_in_,
                      .scaling = scaling_,
                      .supplies = supplies_};
        for (auto term = terms_.rbegin(); term != terms_.rend(); ++term) {
            if (figure.variables.erase(term->first) > 0) {
                figure.variables.insert(term->second.names().begin(), term->second.names().end());
                figure.terms.insert(figure.terms.begin(), *term);
            }
        }
        check_names(law, figure.variables, variables_of(kind));
        has_own_figure_ = true;
        for (const auto& term : figure.terms) {
            used_terms_.insert(term.first);
        }
        return figure;
    }

    static void read_range(const Yaml& given, bool is_plain, const std::string& label,
                           Figure& figure) {
        const Yaml* range = given.find("range");
        const Yaml* spread = given.find("spread");
        if (range == nullptr && spread == nullptr) {
            return;
        }
        const auto refuse_if = [&](bool is_refused, const std::string& why) {
            if (is_refused) {
                throw InputError((range != nullptr ? range : spread)->origin, label + ": " + why);
            }
        };
        refuse_if(range != nullptr && spread != nullptr, "give range or spread, not both");
        refuse_if(figure.dimension != Dimension::energy && figure.dimension != Dimension::area &&
                      figure.dimension != Dimension::power,
                  "a range is modelled only for an energy, an area or a power");
        if (spread != nullptr) {
            figure.high = parse_number(spread->text).value_or(0);
            if (figure.high < 1 || figure.high > 1e6) {
                expect(*spread, label + ".spread", "a factor from 1 to 1e6");
            }
            figure.low = 1 / figure.high;
            return;
        }
        refuse_if(!is_plain || figure.unit == 0, "range needs a value above 0; a law takes spread");
        const auto [low, high] = ends_of(*range, figure.dimension, label + ".range");
        refuse_if(figure.unit < low || figure.unit > high,
                  fmt::format("the value {} lies outside its own range", printable(figure.text)));
        figure.low = low / figure.unit;
        figure.high = high / figure.unit;
    }

    const PartKind& kind_;
    const Yaml::Entry& entry_;
    const Yaml& map_;
    const PartFinder& find_;
    std::string label_;
    std::vector<std::string> variables_;  ///< That any figure of this kind may use.
    Technology made_in_;
    std::shared_ptr<const LibraryPart> scaling_;
    std::shared_ptr<const LibraryPart> supplies_;
    std::vector<std::pair<std::string, Law>> terms_;
    std::set<std::string> used_terms_;
    bool has_own_figure_ = false;
};

}  // namespace

LibraryPart read_part(const PartKind& kind, const Yaml::Entry& entry, const PartFinder& find) {
    return PartReader(kind, entry, find).read();
}

}  // namespace crosstile
