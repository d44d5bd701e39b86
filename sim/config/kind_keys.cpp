#include <algorithm>

#include "sim/config/key.h"

// How the keys that kinds declare join the table.

namespace crosstile {
namespace {

Dimension dimension_of(const Seconds* /*field*/) { return Dimension::time; }
Dimension dimension_of(const Joules* /*field*/) { return Dimension::energy; }
Dimension dimension_of(const Watts* /*field*/) { return Dimension::power; }
Dimension dimension_of(const SquareMetres* /*field*/) { return Dimension::area; }
Dimension dimension_of(const BytesPerSecond* /*field*/) { return Dimension::bandwidth; }

struct RowMaker {
    KeyTable& table;
    const std::string& name;
    Dimension dimension;

    Key& operator()(bool* field) const { return table.add(name, *field); }
    Key& operator()(std::int64_t* field) const { return table.add(name, *field); }
    Key& operator()(double* field) const { return table.add(name, *field, dimension); }
    Key& operator()(std::vector<double>* field) const { return table.add(name, *field, dimension); }
    template <typename Unit>
    Key& operator()(Quantity<Unit>* field) const {
        return table.add_number(
            name, dimension_of(field), [field] { return field->value(); },
            [field](double value) { *field = Quantity<Unit>(value); });
    }
};

std::string alternatives(std::vector<std::string> names) {
    const std::string last = names.back();
    names.pop_back();
    return names.empty() ? last : joined(names) + " or " + last;
}

}  // namespace

void KeyTable::add_keys_of(const KeyList& list, const std::string& prefix, const Owner& owner) {
    for (const KindKey& own : list.own()) {
        const std::string name = prefix + own.name;
        const auto [first, is_new] = kind_fields_.try_emplace(lower_case(name), own.field);
        if (is_new ? find(lower_case(name)) != nullptr : first->second != own.field) {
            throw std::invalid_argument("the kind " + owner.choice->choices[owner.index] +
                                        " declares the key " + name + ", which is taken");
        }
        claims_.push_back({name, prefix, owner});
        if (!is_new) {  // kinds share it
            continue;
        }
        Key& key = std::visit(RowMaker{*this, name, own.dimension}, own.field);
        key.range(own.lowest, own.highest).doc(own.description).source = own.source;
        if (!own.default_text.empty()) {
            key.defaults_to(own.default_text);
        }
        if (own.needs_training) {
            key.needing(needs_training());
        }
        if (own.needs_values) {
            key.needing(needs_mode(Mode::functional));
        }
    }
    for (const std::string& name : list.used()) {
        if (name != "footprint") {
            claims_.push_back({prefix + name, prefix, owner});
            continue;
        }
        for (const char* figure : {"area", "area_per_mib", "router_area", "leakage_per_mib",
                                   "router_leakage", "static_power"}) {
            // The local buffer's figures are also the other memories' defaults.
            if (prefix != "buffer." && find(prefix + figure) != nullptr) {
                claims_.push_back({prefix + figure, prefix, owner});
            }
        }
    }
}

Need KeyTable::need_of(const std::vector<Owner>& owners) {
    std::vector<std::string> texts;
    for (auto first = owners.begin(); first != owners.end();) {
        const Key& choice = *first->choice;
        std::vector<std::string> named;
        std::vector<std::string> others = choice.choices;
        for (; first != owners.end() && first->choice == &choice; ++first) {
            named.push_back(choice.choices[first->index]);
            std::erase(others, named.back());
        }
        if (others.empty()) {
            return {};
        }
        texts.push_back(choice.name + (named.size() > 2 * others.size() + 1
                                           ? " other than " + alternatives(others)
                                           : " " + alternatives(named)));
    }
    return needs(joined(texts, ", or "), [owners] {
        return std::ranges::any_of(owners, [](const Owner& owner) {
            return owner.choice->text() == owner.choice->choices[owner.index];
        });
    });
}

// Within a section, a key has an effect if any kind that claims it is chosen. A tile's claims are a
// section of their own, so an ADC's key needs both the tile and the ADC.
void KeyTable::settle_claims() {
    std::map<std::pair<Key*, std::string_view>, std::vector<Owner>> owners;
    for (const Claim& claim : claims_) {
        if (claim.name.ends_with('.')) {
            for (Key& key : keys_) {
                if (key.name.starts_with(claim.name)) {
                    owners[{&key, claim.section}].push_back(claim.owner);
                }
            }
        } else if (const auto known = by_name_.find(lower_case(claim.name));
                   known != by_name_.end()) {
            owners[{known->second, claim.section}].push_back(claim.owner);
        } else {
            throw std::invalid_argument("the kind " +
                                        claim.owner.choice->choices[claim.owner.index] +
                                        " uses the key " + claim.name + ", which does not exist");
        }
    }
    // Many keys have the same owners, and a run makes many tables.
    const auto in_order = [](const std::vector<Owner>& a, const std::vector<Owner>& b) {
        const auto fields = [](const Owner& owner) { return std::pair(owner.choice, owner.index); };
        return std::ranges::lexicographical_compare(a, b, {}, fields, fields);
    };
    std::map<std::vector<Owner>, Need, decltype(in_order)> known_needs;
    for (const auto& [claimed, kinds] : owners) {
        const auto [entry, is_new] = known_needs.try_emplace(kinds);
        if (is_new) {
            entry->second = need_of(kinds);
        }
        if (entry->second.is_met) {
            claimed.first->needing(entry->second);
        }
    }
    claims_.clear();
}

}  // namespace crosstile
