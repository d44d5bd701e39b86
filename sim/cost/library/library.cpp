#include "sim/cost/library/library.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/cost/library/part_reader.h"
#include "sim/io/files.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

constexpr int library_format = 1;

const PartKind* kind_named(const std::string& name) {
    const auto found = std::ranges::find(part_kinds(), name, &PartKind::name);
    return found == part_kinds().end() ? nullptr : &*found;
}

std::set<std::filesystem::path> shipped_files() {
    std::set<std::filesystem::path> files;
    std::error_code error;
    for (const auto& file :
         std::filesystem::directory_iterator(data_folder() / "configs" / "library", error)) {
        if (file.path().extension() == ".yaml") {
            files.insert(file.path());
        }
    }
    return files;
}

std::string figure_row(const std::string& name, const Figure& figure) {
    std::vector<std::string> notes;
    for (const auto& [term, law] : figure.terms) {
        notes.push_back(fmt::format("`{} = {}`", term, law.text()));
    }
    if (figure.low != figure.high) {
        notes.push_back(fmt::format("range ×{:.2g} to ×{:.2g}", figure.low, figure.high));
    }
    if (figure.interval_low != figure.interval_high) {
        notes.push_back(
            fmt::format("interval ×{:.3g} to ×{:.3g}", figure.interval_low, figure.interval_high));
    }
    for (const auto& [variable, ends] : figure.fitted) {
        notes.push_back(
            fmt::format("fitted for {} {:g} to {:g}", variable, ends.first, ends.second));
    }
    return fmt::format("| {} | `{}`{}{} | {} |\n", name, figure.text, notes.empty() ? "" : "; ",
                       joined(notes, "; "), figure.source);
}

}  // namespace

Library::Library(const std::vector<LibrarySource>& sources) {
    for (const auto& file : shipped_files()) {
        add({load_yaml_file(file), -1});
    }
    for (const LibrarySource& source : sources) {
        add(source);
    }
    for (const auto& [kind, shelves] : shelves_) {
        for (const auto& [name, shelf] : shelves) {
            if (shelf.rank >= 0) {
                find(kind, {Yaml::Kind::scalar, shelf.entry.origin, name}, kind);
            }
        }
    }
}

void Library::add(const LibrarySource& source) {
    std::vector<std::string> kinds;
    for (const PartKind& kind : part_kinds()) {
        kinds.push_back(kind.name);
    }
    if (source.sections->kind != Yaml::Kind::map) {
        throw InputError(source.sections->origin,
                         fmt::format("expected a map with parts under {}, got {}", joined(kinds),
                                     source.sections->describe()));
    }
    for (const Yaml::Entry& section : source.sections->entries) {
        const std::string kind = lower_case(section.key);
        if (kind == "version") {
            check_format_version(*section.value, library_format);
            continue;
        }
        if (kind_named(kind) == nullptr) {
            throw InputError(
                section.origin,
                fmt::format("unknown kind of part {}, expected one of {}{}", in_quotes(section.key),
                            joined(kinds), suggestion(section.key, kinds)));
        }
        if (section.value->kind != Yaml::Kind::map) {
            throw InputError(section.origin, fmt::format("{}: expected parts by name, got {}", kind,
                                                         section.value->describe()));
        }
        for (const Yaml::Entry& entry : section.value->entries) {
            if (bare_name(entry.key) == "none") {
                throw InputError(entry.origin, kind + ": a part cannot be named none");
            }
            Shelf& shelf = shelves_[kind][bare_name(entry.key)];
            if (shelf.entry.value && shelf.rank == source.rank) {
                throw InputError(entry.origin,
                                 fmt::format("{}.{} is defined twice, first at {}", kind,
                                             printable(entry.key), shelf.entry.origin.text()));
            }
            shelf = {entry, source.rank, nullptr, false,
                     shelf.entry.value ? std::make_shared<Shelf>(shelf) : nullptr};
            if (shelves_[kind].size() > limits::parts) {
                throw InputError(entry.origin, fmt::format("{}: more than the limit of {} parts",
                                                           kind, limits::parts));
            }
        }
    }
}

std::vector<std::string> Library::names(const std::string& kind) const {
    std::vector<std::string> names;
    if (const auto shelves = shelves_.find(kind); shelves != shelves_.end()) {
        for (const auto& named : shelves->second) {
            names.push_back(printable(named.second.entry.key));
        }
    }
    return names;
}

std::shared_ptr<const LibraryPart> Library::find(const std::string& kind, const Yaml& name,
                                                 const std::string& label) {
    const auto found = shelves_[kind].find(bare_name(name.text));
    if (found == shelves_[kind].end()) {
        throw InputError(name.origin,
                         fmt::format("{}: expected one of {}, got {}{}", label, joined(names(kind)),
                                     name.describe(), suggestion(name.text, names(kind))));
    }
    Shelf* newest = &found->second;
    while (newest->is_being_read && newest->replaced) {
        newest = newest->replaced.get();
    }
    Shelf& shelf = *newest;
    if (shelf.part) {
        return shelf.part;
    }
    if (shelf.is_being_read) {
        throw InputError(name.origin, fmt::format("{}: {} leads back to this part: a cycle", label,
                                                  name.describe()));
    }
    if (++depth_ > limits::extends_depth) {
        throw InputError(name.origin, fmt::format("{}: deeper than the limit of {} parts", label,
                                                  limits::extends_depth));
    }
    shelf.is_being_read = true;
    shelf.part = std::make_shared<LibraryPart>(read_part(
        *kind_named(kind), shelf.entry, [this](const auto&... given) { return find(given...); }));
    shelf.is_being_read = false;
    --depth_;
    return shelf.part;
}

std::string part_reference() {
    Library library({});
    std::string page =
        "# Shipped parts\n\n`simulate --list-parts` makes this page from `configs/library/`. "
        "[library.md](library.md) explains the format.\n";
    for (const PartKind& kind : part_kinds()) {
        page += "\n## " + kind.name + "\n";
        for (const std::string& name : library.names(kind.name)) {
            const auto part = library.find(kind.name, {Yaml::Kind::scalar, {}, name}, kind.name);
            const Technology& made_in = part->figures.begin()->second.made_in;
            page += fmt::format(
                "\n**`{}`**{}{}. {}\n\n| figure | value or law | source |\n|---|---|---|\n", name,
                made_in.node ? fmt::format(", {:g} nm", *made_in.node) : "",
                made_in.supply ? fmt::format(", {:g} V", *made_in.supply) : "", part->about);
            for (const FigureKind& figure : kind.figures) {
                if (part->figures.contains(figure.name)) {
                    page += figure_row(figure.name, part->figures.at(figure.name));
                }
            }
        }
    }
    return page;
}

}  // namespace crosstile
