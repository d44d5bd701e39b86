#include "sim/cost/library/built_in.h"

#include "built_in_text.h"
#include "sim/cost/library/part_reader.h"

namespace crosstile {
namespace {

std::map<std::string, Figure> read_built_in_figures() {
    const Yaml::Pointer sections = parse_yaml(built_in_text, "built_in.yaml");
    // As defaults they need neither a scaling nor a validation, which are in other files.
    const PartFinder find_nothing = [](const auto&... /*name*/) { return nullptr; };
    std::map<std::string, Figure> figures;
    for (const PartKind& kind : part_kinds()) {
        if (const Yaml* section = sections->find(kind.name)) {
            const LibraryPart part = read_part(kind, section->entries.front(), find_nothing);
            for (const auto& named : part.figures) {
                figures.emplace(named.second.label, named.second);
            }
        }
    }
    return figures;
}

}  // namespace

const Figure& built_in_figure(const std::string& label) {
    static const std::map<std::string, Figure> figures = read_built_in_figures();
    return figures.at(label);
}

double built_in_value(const std::string& label, Variables point, const Variables& keys) {
    const Figure& figure = built_in_figure(label);
    point.insert(keys.begin(), keys.end());
    return (figure.terms.empty() ? figure.unit : 1.0) * figure.law.value(point);
}

}  // namespace crosstile
