#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/compile/mapping_file.h"
#include "sim/compile/recipe.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"
#include "sim/io/yaml.h"

namespace crosstile {
namespace {

[[noreturn]] void refuse_value(const std::string& key, const Yaml& value,
                               const std::string& expected) {
    throw InputError(value.origin,
                     fmt::format("{}: expected {}, got {}", key, expected, value.describe()));
}

void check_map(const std::string& what, const Yaml& map, const std::string& keys) {
    if (map.kind != Yaml::Kind::map) {
        refuse_value(what, map, "a map");
    }
    const std::vector<std::string> known = split(keys, ' ');
    for (const Yaml::Entry& entry : map.entries) {
        if (std::ranges::count(known, lower_case(entry.key)) == 0) {
            throw InputError(entry.origin, fmt::format("{}: expected one of {}, got {}", what,
                                                       joined(known), in_quotes(entry.key)));
        }
    }
}

std::int64_t whole_number(const std::string& key, const Yaml& value, std::int64_t lowest) {
    const std::int64_t number = parse_integer(value.text).value_or(-1);
    if (number < lowest || number > limits::tiles) {
        refuse_value(key, value,
                     fmt::format("a whole number from {} to {}", lowest, limits::tiles));
    }
    return number;
}

/// A single number is a list of one.
std::vector<std::int64_t> whole_numbers(const std::string& key, const Yaml& value) {
    if (value.items.empty()) {
        return {whole_number(key, value, 0)};
    }
    std::vector<std::int64_t> numbers(value.items.size());
    std::ranges::transform(value.items, numbers.begin(),
                           [&](const Yaml::Pointer& item) { return whole_number(key, *item, 0); });
    return numbers;
}

bool flag_of(const std::string& key, const Yaml& value) {
    const auto flag = parse_flag(value.text);
    if (!flag) {
        refuse_value(key, value, "true or false");
    }
    return *flag;
}

class MappingReader {
public:
    explicit MappingReader(const MappingProblem& problem)
        : problem_(problem),
          listed_(list_matrices(problem)),
          recipe_(recipe_of_config(problem)),
          names_(entry_names(problem.graph)) {}

    Mapping read(const Yaml& root) {
        if (root.find("network") == nullptr || root.find("version") == nullptr) {
            throw InputError(root.origin,
                             "expected a mapping, with the version and the network that "
                             "--save-mapping writes");
        }
        check_format_version(*root.find("version"), mapping_format);
        check_map("a mapping's key", root, "version network chip_tiles part clusters layers");
        if (const Yaml& name = *root.find("network"); name.text != printable(problem_.graph.name)) {
            throw InputError(name.origin,
                             fmt::format("network: this mapping belongs to {}, not to {}",
                                         name.describe(), in_quotes(problem_.graph.name)));
        }
        recipe_.origin = root.origin;
        if (const Yaml* tiles = root.find("chip_tiles"); tiles != nullptr) {
            recipe_.least_tiles = whole_number("chip_tiles", *tiles, 0);
        }
        if (const Yaml* part = root.find("part")) {
            read_part(*part);
        }
        const Yaml* clusters = root.find("clusters");
        if (const Yaml* layers = root.find("layers")) {
            read_layers(*layers);
        }
        if (clusters != nullptr) {
            const std::vector<std::int64_t> given = whole_numbers("clusters", *clusters);
            const std::set<std::int64_t> distinct(given.begin(), given.end());
            recipe_.clusters.assign(distinct.begin(), distinct.end());
            recipe_.origin = clusters->origin;
        }
        Mapping mapping = build_mapping(problem_, recipe_);
        check_copies(mapping);
        settle_pins(mapping);
        return mapping;
    }

private:
    void read_part(const Yaml& given) {
        check_map("part", given, "chips tiles");
        const Yaml* chips = given.find("chips");
        const Yaml* tiles = given.find("tiles");
        const MachinePart part{
            chips == nullptr ? 1 : whole_number("part.chips", *chips, 1),
            tiles == nullptr ? std::vector<std::int64_t>() : whole_numbers("part.tiles", *tiles)};
        if (part.tiles.size() != problem_.config.type_count()) {
            throw InputError(given.origin,
                             fmt::format("part.tiles: expected a count for each type of tile ({})",
                                         joined(problem_.config.type_names())));
        }
        recipe_.part = part;
        recipe_.part_origin = given.origin;
        recipe_.may_leave_part = true;
    }

    /// The rules would drop copies that do not fit, or make room for them by stages.
    void check_copies(const Mapping& mapping) const {
        for (std::size_t index = 0; index < mapping.matrices.size(); ++index) {
            const MappedMatrix& matrix = mapping.matrices[index];
            const MatrixRecipe& own = recipe_.matrices[index];
            if (!own.type || own.copies == 1) {
                continue;
            }
            const bool is_reprogrammed =
                !matrix.stays && own.stays.value_or(!problem_.is_digital(*own.type));
            if (matrix.replicas < own.copies || is_reprogrammed) {
                throw InputError(own.origin,
                                 fmt::format("{}.copies: the machine has no room for {} copies",
                                             printable(names_[matrix.users[0]]), own.copies));
            }
        }
    }

    void read_layers(const Yaml& layers) {
        if (layers.kind != Yaml::Kind::map) {
            refuse_value("layers", layers, "a map of layers");
        }
        std::map<std::string, NodeId> nodes;
        for (NodeId id = 0; id < names_.size(); ++id) {
            nodes.emplace(names_[id], id);
        }
        nodes.erase("");
        for (const Yaml::Entry& entry : layers.entries) {
            if (const auto node = nodes.find(entry.key); node != nodes.end()) {
                read_node(node->second, entry);
            } else if (entry.value->find("weights") != nullptr || !is_left_out_of_task(entry.key)) {
                throw InputError(
                    entry.origin,
                    fmt::format("layers: {} has no layer {}{}", in_quotes(problem_.graph.name),
                                in_quotes(entry.key), suggestion(entry.key, names_)));
            }
        }
    }

    /// Inference has no loss, and its passes remove layers that training keeps.
    [[nodiscard]] bool is_left_out_of_task(const std::string& name) const {
        return problem_.task == Task::inference &&
               (name == "loss" ||
                std::ranges::any_of(problem_.graph.layers, [&](const Layer& layer) {
                    return layer.folded_into && layer.name == name;
                }));
    }

    void read_node(NodeId id, const Yaml::Entry& entry) {
        const Yaml& keys = *entry.value;
        const std::string name = printable(entry.key);
        const std::optional<std::size_t>& matrix = listed_.matrix_of[id];
        const bool owns_matrix = matrix && listed_.matrices[*matrix].users[0] == id;
        if (const Yaml* type = keys.find("type"); owns_matrix && type != nullptr) {
            recipe_.matrices[*matrix].type = type_of(name, *type, problem_.layer_of(id));
        }
        const bool is_on_tiles = matrix && recipe_.matrices[*matrix].type;
        check_map(name, keys,
                  std::string(owns_matrix ? "weights type " : "") +
                      (!is_on_tiles  ? "cores "
                       : owns_matrix ? "packed stays copies tiles "
                                     : "") +
                      "buffer");
        if (owns_matrix) {
            read_matrix(name, keys, listed_.matrices[*matrix].shape, recipe_.matrices[*matrix]);
            recipe_.matrices[*matrix].origin =
                keys.find("tiles") == nullptr ? entry.origin : keys.find("tiles")->origin;
        }
        NodeRecipe& own = recipe_.nodes[id];
        if (const Yaml* cores = keys.find("cores")) {
            own.cores = whole_numbers(name + ".cores", *cores);
            own.origin = cores->origin;
        }
        if (const Yaml* buffer = keys.find("buffer");
            buffer != nullptr && bare_name(buffer->text) != "auto") {
            own.pin = BufferPin{place_of(id, name, *buffer), buffer->origin};
        }
    }

    [[nodiscard]] std::optional<std::size_t> type_of(const std::string& name, const Yaml& value,
                                                     const Layer& layer) const {
        std::vector<std::string> names = problem_.config.type_names();
        const auto found = std::ranges::find(names, lower_case(value.text));
        if (found == names.end() && lower_case(value.text) != "cores") {
            refuse_value(name + ".type", value, joined(names) + " or cores");
        }
        const auto type = found == names.end()
                              ? std::nullopt
                              : std::optional(static_cast<std::size_t>(found - names.begin()));
        if (!allows_type(layer, type) ||
            (type != layer.tile_type.value_or(0) && drops_analog_pin(problem_, layer, type))) {
            throw InputError(
                value.origin,
                name + ".type: the config or the workload places this layer elsewhere");
        }
        return type;
    }

    void read_matrix(const std::string& name, const Yaml& keys, const MatrixShape& shape,
                     MatrixRecipe& own) const {
        if (const Yaml* weights = keys.find("weights")) {
            const std::vector<std::int64_t> held{shape.groups, shape.rows, shape.columns};
            const auto same = [](const Yaml::Pointer& given, std::int64_t size) {
                return parse_integer(given->text) == size;
            };
            if (!std::ranges::equal(weights->items, held, same)) {
                throw InputError(weights->origin,
                                 fmt::format("{}.weights: this mapping belongs to another network; "
                                             "here the layer has [{}]",
                                             name, fmt::join(held, ", ")));
            }
        }
        if (const Yaml* packed = keys.find("packed")) {
            own.is_packed = flag_of(name + ".packed", *packed);
        }
        if (const Yaml* stays = keys.find("stays")) {
            own.stays = flag_of(name + ".stays", *stays);
        }
        if (const Yaml* copies = keys.find("copies")) {
            own.copies = whole_number(name + ".copies", *copies, 1);
        }
        if (const Yaml* tiles = keys.find("tiles"); tiles != nullptr && own.type) {
            read_tiles(name + ".tiles", *tiles,
                       count_blocks(shape, problem_.config.of_type(*own.type), own.is_packed), own);
        }
    }

    static void read_tiles(const std::string& key, const Yaml& tiles, std::int64_t blocks,
                           MatrixRecipe& own) {
        if (tiles.items.empty() || tiles.items[0]->items.empty()) {
            own.tiles = {whole_numbers(key, tiles)};
        } else {
            for (const Yaml::Pointer& of_copy : tiles.items) {
                own.tiles.push_back(whole_numbers(key, *of_copy));
            }
        }
        if (std::ssize(own.tiles) > own.copies) {
            throw InputError(tiles.origin,
                             fmt::format("{}: {} lists, but copies is {}; remove those too many",
                                         key, own.tiles.size(), own.copies));
        }
        const bool may_fold = own.copies == 1 && !own.stays.value_or(true);
        for (const std::vector<std::int64_t>& of_copy : own.tiles) {
            if (std::ssize(of_copy) > blocks || (std::ssize(of_copy) < blocks && !may_fold)) {
                throw InputError(
                    tiles.origin,
                    fmt::format("{}: expected {} tiles for each copy, one for each block, got {}; "
                                "fewer fold a layer with one copy and `stays: false`",
                                key, blocks, of_copy.size()));
            }
        }
    }

    [[nodiscard]] Place place_of(NodeId id, const std::string& name, const Yaml& value) const {
        if (!has_own_buffer(problem_, id)) {
            refuse_value(name + ".buffer", value, "auto, since the host takes this output");
        }
        const std::string word = bare_name(value.text);
        if (word == "global" || word == "dram") {
            return {word == "dram" ? Place::Kind::dram : Place::Kind::global_buffer};
        }
        const std::int64_t cluster = parse_integer(value.text).value_or(-1);
        if (cluster < 0) {
            refuse_value(name + ".buffer", value, "a cluster's number, global, dram or auto");
        }
        return {Place::Kind::local_buffer, cluster};
    }

    static void settle_pins(Mapping& mapping) {
        for (NodeId id = 0; id < mapping.buffers.size(); ++id) {
            std::optional<BufferPin>& pin = mapping.buffers[id];
            if (pin && !pin->place.is_in_cluster()) {
                pin->place.index = mapping.plan.chip_of_cluster(mapping.home(id));
            } else if (pin && pin->place.index >= mapping.plan.clusters()) {
                throw InputError(pin->origin,
                                 fmt::format("buffer: there is no cluster {}; the machine has {}",
                                             pin->place.index, mapping.plan.clusters()));
            }
        }
    }

    const MappingProblem& problem_;
    Mapping listed_;
    Recipe recipe_;
    std::vector<std::string> names_;
};

}  // namespace

Mapping load_mapping(const std::filesystem::path& file, const MappingProblem& problem) {
    return MappingReader(problem).read(*load_yaml_file(file));
}

}  // namespace crosstile
