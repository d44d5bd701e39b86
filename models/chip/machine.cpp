#include "models/chip/machine.h"

#include "models/fabric/dma.h"
#include "models/fabric/memory.h"

namespace crosstile {
namespace {

std::string chip_name(std::int64_t chip) { return "chip" + std::to_string(chip); }

/// The kernel searches its lists from the front, and fills a gap with the last entry. So once the
/// first object is gone, the last one is always found at once; any other order takes quadratic
/// time.
template <typename Object>
void destroy_quickly(std::vector<std::unique_ptr<Object>>& objects) {
    if (!objects.empty()) {
        objects.front().reset();
    }
    while (!objects.empty()) {
        objects.pop_back();
    }
}

/// Makes `parent` the parent of what is built while it lives.
class BuildScope {
public:
    explicit BuildScope(sc_core::sc_module& parent) : context_(*parent.simcontext()) {
        context_.hierarchy_push(&parent);
    }
    ~BuildScope() { context_.hierarchy_pop(); }
    BuildScope(const BuildScope&) = delete;
    BuildScope& operator=(const BuildScope&) = delete;

private:
    sc_core::sc_simcontext& context_;
};

}  // namespace

Machine::Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
                 AnalogParameters parameters, const FloorPlan& plan, Probe& probe)
    : sc_module(name),
      spec_(spec),
      parameters_(std::move(parameters)),
      plan_(plan),
      mesh_(plan.clusters_per_chip()),
      board_(plan.chips),
      probe_(probe),
      sequencer_("sequencer") {}

Machine::~Machine() {
    destroy_quickly(ports_);
    destroy_quickly(units_);
}

template <typename Module, typename... Arguments>
Module& Machine::build(const std::string& name, Arguments&&... arguments) {
    const BuildScope scope(*this);
    auto module =
        std::make_unique<Module>(name.c_str(), std::forward<Arguments>(arguments)..., probe_);
    Module& built = *module;
    units_.push_back(std::move(module));
    return built;
}

template <typename Module, typename... Arguments>
UnitPort* Machine::port_to(const std::string& name, Arguments&&... arguments) {
    UnitPort*& port = port_by_name_[name];
    if (port == nullptr) {
        Unit& unit = build<Module>(name, std::forward<Arguments>(arguments)...);
        const BuildScope scope(sequencer_);
        port = ports_.emplace_back(std::make_unique<UnitPort>(name.c_str(), unit)).get();
    }
    return port;
}

std::string Machine::cluster_name(std::int64_t cluster) const {
    return chip_name(plan_.chip_of_cluster(cluster)) + "_cluster" +
           std::to_string(cluster % plan_.clusters_per_chip());
}

const Path& Machine::to_tile(std::int64_t tile) {
    const std::string name = cluster_name(plan_.cluster_of_tile(tile)) + "_tile" +
                             std::to_string(tile % plan_.tiles_per_chip % plan_.tiles_per_cluster);
    UnitPort* port = port_to<Tile>(name, spec_.tile, parameters_);
    return single_stops_.try_emplace(port, Path{{port}}).first->second;
}

const Path& Machine::to_core(std::int64_t cluster) {
    UnitPort* port = port_to<DigitalCore>(cluster_name(cluster) + "_core", spec_.core);
    return single_stops_.try_emplace(port, Path{{port}}).first->second;
}

UnitPort* Machine::memory(const Place& place) {
    switch (place.kind) {
        case Place::Kind::registers:
            return nullptr;
        case Place::Kind::local_buffer:
            return port_to<Memory>(cluster_name(place.index) + "_buffer",
                                   ResourceKind::local_buffer, spec_.local_buffer);
        case Place::Kind::optimizer_memory:
            return port_to<Memory>(cluster_name(place.index) + "_optimizer_memory",
                                   ResourceKind::optimizer_memory, spec_.optimizer_memory);
        case Place::Kind::global_buffer:
            return port_to<Memory>(chip_name(place.index) + "_global_buffer",
                                   ResourceKind::global_buffer, spec_.global_buffer);
        case Place::Kind::dram:
            break;
    }
    const std::string dma = chip_name(place.index) + "_dma";
    if (const auto known = port_by_name_.find(dma); known != port_by_name_.end()) {
        return known->second;
    }
    auto& dram = build<Memory>(chip_name(place.index) + "_dram", ResourceKind::dram, spec_.dram);
    return port_to<Dma>(dma, spec_.dma, dram);
}

// The global buffer, the DMA and the links to other chips meet the mesh at its centre.
Machine::Site Machine::site_of(const Place& place) const {
    if (!place.is_in_cluster()) {
        return {place.index, mesh_.centre()};
    }
    return {plan_.chip_of_cluster(place.index), mesh_.at(place.index % plan_.clusters_per_chip())};
}

void Machine::add_hops(const std::string& prefix, ResourceKind kind, Point from, Point to,
                       Path& path) {
    const LinkSpec& link = kind == ResourceKind::mesh_link ? spec_.noc : spec_.link;
    while (from.x != to.x || from.y != to.y) {
        UnitPort* router = port_to<Router>(
            prefix + "_router_x" + std::to_string(from.x) + "y" + std::to_string(from.y), kind,
            link);
        Direction direction{};
        if (from.x != to.x) {
            direction = from.x < to.x ? Direction::east : Direction::west;
            from.x += from.x < to.x ? 1 : -1;
        } else {
            direction = from.y < to.y ? Direction::south : Direction::north;
            from.y += from.y < to.y ? 1 : -1;
        }
        path.push_back({router, tlm::TLM_WRITE_COMMAND, static_cast<std::uint8_t>(direction)});
    }
}

const Path& Machine::between(const Place& from, const Place& to) {
    const auto [entry, is_new] = routes_.try_emplace({from.kind, from.index, to.kind, to.index});
    Path& path = entry->second;
    if (!is_new) {
        return path;
    }
    if (UnitPort* source = memory(from)) {
        path.push_back({source, tlm::TLM_READ_COMMAND});
    }
    Site start = site_of(from);
    const Site goal = site_of(to);
    if (start.chip != goal.chip) {
        add_hops(chip_name(start.chip), ResourceKind::mesh_link, start.node, mesh_.centre(), path);
        add_hops("board", ResourceKind::chip_link, board_.at(start.chip), board_.at(goal.chip),
                 path);
        start.node = mesh_.centre();
    }
    add_hops(chip_name(goal.chip), ResourceKind::mesh_link, start.node, goal.node, path);
    if (UnitPort* target = memory(to)) {
        path.push_back({target, tlm::TLM_WRITE_COMMAND});
    }
    return path;
}

}  // namespace crosstile
