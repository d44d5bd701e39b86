#include "sim/io/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "sim/io/files.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Builds the tree from the parser's events, so that limits hold before anything is expanded.
class TreeBuilder : public YAML::EventHandler {
public:
    explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

    [[nodiscard]] Yaml::Pointer root() const { return root_ ? root_ : node(Yaml::Kind::null, {}); }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add({node(Yaml::Kind::null, mark)}, anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto known = anchors_.find(anchor);
        if (known == anchors_.end()) {
            throw InputError({file_, mark.line + 1}, "an alias refers to the node that holds it");
        }
        add(known->second, YAML::NullAnchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& value) override {
        auto scalar = node(Yaml::Kind::scalar, mark);
        scalar->text = value;
        add({scalar, 1 + value.size() / 64}, anchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(Yaml::Kind::list, mark, anchor);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(Yaml::Kind::map, mark, anchor);
    }
    void OnMapEnd() override { close(); }

private:
    struct Finished {
        Yaml::Pointer node;
        std::size_t size = 1;
        std::size_t depth = 1;
    };
    struct Open {
        std::shared_ptr<Yaml> node;
        YAML::anchor_t anchor;
        std::size_t size = 1;
        std::size_t depth = 1;
    };

    [[nodiscard]] std::shared_ptr<Yaml> node(Yaml::Kind kind, const YAML::Mark& mark) const {
        return std::make_shared<Yaml>(Yaml{kind, {file_, mark.line + 1}});
    }

    void check_depth(std::size_t depth, const Origin& origin) const {
        if (open_.size() + depth > limits::yaml_depth) {
            throw InputError(origin, fmt::format("nested deeper than the limit of {} levels",
                                                 limits::yaml_depth));
        }
    }

    void open(Yaml::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
        open_.push_back({node(kind, mark), anchor});
        check_depth(0, open_.back().node->origin);
    }

    void close() {
        const Open closed = open_.back();
        open_.pop_back();
        if (closed.node->kind == Yaml::Kind::map) {
            pair_up(*closed.node);
        }
        add({closed.node, closed.size, closed.depth}, closed.anchor);
    }

    void add(const Finished& child, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            anchors_[anchor] = child;
        }
        if (open_.empty()) {
            if (root_ && root_->kind != Yaml::Kind::null && child.node->kind != Yaml::Kind::null) {
                throw InputError(child.node->origin, "expected one YAML document, found a second");
            }
            root_ = child.node->kind == Yaml::Kind::null && root_ ? root_ : child.node;
            return;
        }
        Open& parent = open_.back();
        check_depth(child.depth - 1, parent.node->origin);
        parent.node->items.push_back(child.node);
        parent.depth = std::max(parent.depth, child.depth + 1);
        parent.size += child.size;
        if (parent.size > limits::yaml_nodes) {
            throw InputError(parent.node->origin,
                             fmt::format("more than the limit of {} values, with aliases expanded",
                                         limits::yaml_nodes));
        }
    }

    static void pair_up(Yaml& map) {
        std::map<std::string, int> lines;
        std::vector<Yaml::Pointer> merged;
        for (std::size_t index = 0; index + 1 < map.items.size(); index += 2) {
            const Yaml& key = *map.items[index];
            const Yaml::Pointer& value = map.items[index + 1];
            if (key.kind != Yaml::Kind::scalar) {
                throw InputError(key.origin, "expected a name as a key, got " + key.describe());
            }
            const auto [first, is_new] = lines.emplace(lower_case(key.text), key.origin.line);
            if (!is_new) {
                throw InputError(key.origin, fmt::format("duplicate key {}, first given on line {}",
                                                         in_quotes(key.text), first->second));
            }
            if (key.text != "<<") {
                map.entries.push_back({std::string(trimmed(key.text)), key.origin, value});
            } else {
                merged = value->kind == Yaml::Kind::list ? value->items : std::vector{value};
            }
        }
        for (const Yaml::Pointer& base : merged) {
            if (base->kind != Yaml::Kind::map) {
                throw InputError(map.origin, "<<: expected a map, got " + base->describe());
            }
            for (const Yaml::Entry& entry : base->entries) {
                if (lines.emplace(lower_case(entry.key), entry.origin.line).second) {
                    map.entries.push_back(entry);
                }
            }
        }
        map.items.clear();
    }

    std::string file_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Finished> anchors_;
    Yaml::Pointer root_;
};

/// Text copied from a page may have no-break spaces where YAML needs plain ones, and a code fence.
std::string without_pasted_marks(std::string_view text) {
    constexpr std::string_view no_break_space = "\u00a0";
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        const char last = plain.empty() ? '\n' : plain.back();
        if (text.starts_with(no_break_space) &&
            std::string_view("\n :-,").find(last) != std::string_view::npos) {
            plain += ' ';
            text.remove_prefix(no_break_space.size());
        } else {
            plain += last == '\n' && text.starts_with("```") ? '#' : text[0];
            text.remove_prefix(1);
        }
    }
    return plain;
}

/// The parser reads a whole run of open brackets before it reports the first.
void check_brackets(const std::string& text, const std::string& file) {
    std::size_t run = 0;
    int line = 1;
    for (const char letter : text) {
        line += letter == '\n' ? 1 : 0;
        run = letter == ']' || letter == '}' ? 0 : run + (letter == '[' || letter == '{' ? 1 : 0);
        if (run > 16 * limits::yaml_depth) {
            throw InputError({file, line}, fmt::format("nested deeper than the limit of {} levels",
                                                       limits::yaml_depth));
        }
    }
}

}  // namespace

const Yaml* Yaml::find(const std::string& key) const {
    for (const Entry& entry : entries) {
        if (lower_case(entry.key) == key) {
            return entry.value.get();
        }
    }
    return nullptr;
}

std::string Yaml::describe() const {
    switch (kind) {
        case Kind::scalar:
            return in_quotes(text);
        case Kind::list:
            return "a list";
        case Kind::map:
            return "a map";
        default:
            return "nothing";
    }
}

Yaml::Pointer parse_yaml(const std::string& given, const std::string& file) {
    const std::string text = without_pasted_marks(given);
    check_brackets(text, file);
    // Parsing so many would take a second before the builder's own count noticed.
    if (static_cast<std::size_t>(std::count(text.begin(), text.end(), ',')) > limits::yaml_nodes) {
        throw InputError({file},
                         fmt::format("more than the limit of {} values", limits::yaml_nodes));
    }
    std::istringstream stream(text);
    TreeBuilder builder(file);
    try {
        YAML::Parser parser(stream);
        // On some faults the parser gives empty documents for ever.
        for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
            if (documents > 8) {
                throw InputError({file}, "not valid YAML: a stray character outside any value");
            }
        }
    } catch (const YAML::Exception& error) {
        const auto lines = split(text, '\n');
        const auto line = static_cast<std::size_t>(error.mark.line);
        const bool has_tab = line < lines.size() && lines[line].find('\t') != std::string::npos;
        throw InputError({file, error.mark.line + 1},
                         "not valid YAML: " + printable(error.msg) +
                             (has_tab ? " (indent with spaces, not tabs)" : ""));
    }
    return builder.root();
}

Yaml::Pointer load_yaml_file(const std::filesystem::path& file) {
    return parse_yaml(read_text_file(file), file.string());
}

void check_format_version(const Yaml& version, int newest) {
    const auto number = parse_integer(version.text);
    if (!number || *number < 1 || *number > newest) {
        throw InputError(version.origin,
                         fmt::format("version: this build reads format versions up to {}, got {}",
                                     newest, version.describe()));
    }
}

}  // namespace crosstile
