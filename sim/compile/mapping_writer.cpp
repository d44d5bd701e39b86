#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "sim/compile/mapping_file.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

template <typename Value>
void put(YAML::Emitter& out, const char* key, const Value& value) {
    out << YAML::Key << key << YAML::Value << YAML::Flow << value;
}

std::string place_text(const Place& place) {
    return place.kind == Place::Kind::local_buffer    ? std::to_string(place.index)
           : place.kind == Place::Kind::global_buffer ? "global"
                                                      : "dram";
}

void put_matrix(YAML::Emitter& out, const Target& target, const MappedMatrix& matrix) {
    put(out, "weights", std::vector{matrix.shape.groups, matrix.shape.rows, matrix.shape.columns});
    if (!matrix.is_on_tiles()) {
        put(out, "type", "cores");
        return;
    }
    put(out, "type", target.config.type_names()[matrix.grade.type]);
    if (matrix.shape.groups > 1) {
        put(out, "packed", matrix.is_packed());
    }
    if (!matrix.stays) {
        put(out, "stays", false);
    }
    put(out, "copies", matrix.replicas);
    std::vector<std::vector<std::int64_t>> tiles;
    for (std::int64_t replica = 0; replica < matrix.replicas; ++replica) {
        const auto first = matrix.placement.begin() + replica * std::ssize(matrix.blocks);
        tiles.emplace_back(first, first + matrix.blocks_of_fold(0).size());
    }
    put(out, "tiles", tiles);
}

}  // namespace

std::vector<std::string> entry_names(const Graph& graph) {
    std::vector<std::string> names;
    std::map<std::string, std::int64_t> counts;
    for (const Node& node : graph.nodes) {
        std::string& name = names.emplace_back();
        if (!node.op->is_view()) {
            name = printable(graph.layers[node.layer].name);
            const std::int64_t number = ++counts[lower_case(name)];
            name += number > 1 ? fmt::format("#{}", number) : "";
        }
    }
    return names;
}

std::string mapping_text(const Target& target) {
    const Mapping& mapping = target.mapping;
    YAML::Emitter out;
    out << YAML::Comment("A Crosstile mapping; docs/mapping.md explains it.") << YAML::BeginMap;
    put(out, "version", mapping_format);
    put(out, "network", printable(target.graph.name));
    if (!target.config.mapping.tiles_per_chip) {
        put(out, "chip_tiles", mapping.plan.tiles_per_chip);
    }
    if (mapping.plan.inner_chips > 0) {
        out << YAML::Key << "part" << YAML::Value << YAML::Flow << YAML::BeginMap;
        put(out, "chips", mapping.part.chips);
        put(out, "tiles", mapping.part.tiles);
        out << YAML::EndMap;
    }
    if (!mapping.clusters.empty()) {
        put(out, "clusters", mapping.clusters);
    }
    out << YAML::Key << "layers" << YAML::Value << YAML::Block << YAML::BeginMap;
    const std::vector<std::string> names = entry_names(target.graph);
    for (NodeId id = 0; id < names.size(); ++id) {
        const std::optional<std::size_t>& matrix = mapping.matrix_of[id];
        const std::optional<BufferPin>& pin = mapping.buffers[id];
        if (names[id].empty()) {
            continue;
        }
        out << YAML::Key << names[id] << YAML::Value << YAML::Block << YAML::BeginMap;
        if (matrix && mapping.matrices[*matrix].users[0] == id) {
            put_matrix(out, target, mapping.matrices[*matrix]);
        }
        if (mapping.tiles_of(id) == nullptr) {
            put(out, "cores", mapping.cores[id]);
        }
        put(out, "buffer", pin ? place_text(pin->place) : "auto");
        out << YAML::EndMap;
    }
    out << YAML::EndMap << YAML::EndMap;
    return std::string(out.c_str()) + "\n";
}

}  // namespace crosstile
