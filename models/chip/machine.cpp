#include "models/chip/machine.h"

#include "models/base/arithmetic.h"
#include "models/fabric/bridged_memory.h"
#include "models/fabric/dma.h"
#include "models/fabric/memory.h"

namespace crosstile {
namespace {

std::string chip_name(std::int64_t chip) { return "chip" + std::to_string(chip); }

}  // namespace

Machine::Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
                 AnalogParameters parameters, const FloorPlan& plan, Probe& probe)
    : Machine(name, MachineDesign(spec, std::move(parameters)), plan, probe) {}

Machine::Machine(const sc_core::sc_module_name& name, const MachineDesign& design,
                 const FloorPlan& plan, Probe& probe)
    : sc_module(name),
      design_(std::make_shared<MachineDesign>(design)),
      plan_(plan),
      mesh_(plan.mesh()),
      board_(plan.board()),
      probe_(probe),
      sequencer_("sequencer") {
    power_.reset(design.spec.power, probe);
}

Machine::Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
                 AnalogParameters parameters, const FloorPlan& largest, std::int64_t most_tiles)
    : sc_module(name),
      design_(std::make_shared<MachineDesign>(spec, std::move(parameters))),
      plan_(largest),
      mesh_(largest.clusters_per_chip()),
      board_(largest.chips),
      stock_(std::make_unique<UnitStock>()),
      probe_(*stock_),
      sequencer_("sequencer") {
    const auto stock = [&](ResourceKind kind, std::int64_t count, std::int64_t most) {
        stock_->add(kind, std::min(count, most),
                    [&](const std::string& stem) { return build_port(build_unit(kind, stem)); });
    };
    stock(ResourceKind::tile, plan_.chips * plan_.tiles_per_chip, most_tiles);
    const std::int64_t clusters =
        std::min(ceil_div(most_tiles, plan_.tiles_per_cluster) + plan_.chips, most_tiles);
    stock(ResourceKind::core, plan_.clusters(), clusters);
    stock(ResourceKind::local_buffer, plan_.clusters(), clusters);
    stock(ResourceKind::optimizer_memory, plan_.clusters(),
          spec.optimizer_memory.bytes > 0 ? clusters : 0);
    // Routes cross clusters that hold nothing, on their way to the centre of the mesh.
    stock(ResourceKind::mesh_link, plan_.chips * mesh_.width() * mesh_.height(), 4 * clusters);
    stock(ResourceKind::chip_link, board_.width() * board_.height(), 4 * clusters);
    stock(ResourceKind::global_buffer, plan_.chips, clusters);
    stock(ResourceKind::dma, plan_.chips, clusters);
}

void Machine::refit(const MachineSpec& spec, AnalogParameters parameters, const FloorPlan& plan,
                    Probe& probe) {
    refit(MachineDesign(spec, std::move(parameters), design_->meters), plan, probe);
}

void Machine::refit(const MachineDesign& design, const FloorPlan& plan, Probe& probe) {
    if (!stock_) {
        throw std::logic_error(std::string(name()) + " was not built ahead, so it cannot change");
    }
    *design_ = design;
    reader_ = &probe;
    power_.reset(design.spec.power, probe);
    plan_ = plan;
    mesh_ = plan.mesh();
    board_ = plan.board();
    port_by_name_.clear();
    single_stops_.clear();
    routes_.clear();
    stock_->recall(probe);
}

Machine::~Machine() = default;

const MachineSpec& Machine::spec() const { return design_->spec; }

const AnalogParameters& Machine::parameters() const { return design_->parameters; }

template <typename Make>
auto Machine::as_child(Make make) {
#if IEEE_1666_SYSTEMC >= 202301L
    const sc_core::sc_hierarchy_scope scope = get_hierarchy_scope();
#else
    const auto pop = [](sc_core::sc_simcontext* context) { context->hierarchy_pop(); };
    simcontext()->hierarchy_push(this);
    const std::unique_ptr<sc_core::sc_simcontext, decltype(pop)> scope(simcontext(), pop);
#endif
    return make();
}

template <typename Module, typename... Arguments>
Module& Machine::build(const std::string& name, Arguments&&... arguments) {
    auto module = as_child([&] {
        return std::make_unique<Module>(name.c_str(), std::forward<Arguments>(arguments)...,
                                        probe_);
    });
    Module& built = *module;
    units_.push_back(std::move(module));
    return built;
}

Unit& Machine::build_unit(ResourceKind kind, const std::string& name) {
    switch (kind) {
        case ResourceKind::tile:
            return build<Tile>(name, design_);
        case ResourceKind::core:
            return build<DigitalCore>(name, design_);
        case ResourceKind::mesh_link:
        case ResourceKind::chip_link:
            return build<Router>(name, kind, design_);
        case ResourceKind::dma:
            return build<Dma>(name + "_dma", design_->spec.dma,
                              build<Memory>(name + "_dram", ResourceKind::dram, design_));
        default:
            return build<Memory>(name, kind, design_);
    }
}

UnitPort* Machine::build_port(Unit& unit) {
    const std::string name = std::string(unit.basename()) + "_port";
    return ports_
        .emplace_back(as_child([&] { return std::make_unique<UnitPort>(name.c_str(), unit); }))
        .get();
}

void Machine::attach(BridgeBase& bridge) {
    if (const auto taken = bridged_.find(bridge.place()); taken != bridged_.end()) {
        throw std::invalid_argument(std::string("the bridges ") + taken->second.bridge->name() +
                                    " and " + bridge.name() + " stand for the same memory");
    }
    auto& memory =
        build<BridgedMemory>("bridged" + std::to_string(bridged_.size()), *design_, bridge);
    bridged_.emplace(bridge.place(), Bridged{&bridge, &memory, build_port(memory)});
}

std::vector<const BridgeBase*> Machine::bridges() const {
    std::vector<const BridgeBase*> all;
    all.reserve(bridged_.size());
    for (const auto& placed : bridged_) {
        all.push_back(placed.second.bridge);
    }
    return all;
}

UnitPort* Machine::port_to(ResourceKind kind, const std::string& name) {
    UnitPort*& port = port_by_name_[name];
    if (port == nullptr) {
        port = stock_ ? stock_->take(kind, name) : build_port(build_unit(kind, name));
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
    UnitPort* port = port_to(ResourceKind::tile, name);
    return single_stops_
        .try_emplace(port, Path{{.port = port, .domain = &power_.domain(ResourceKind::tile, tile)}})
        .first->second;
}

const Path& Machine::to_core(std::int64_t cluster) {
    UnitPort* port = port_to(ResourceKind::core, cluster_name(cluster) + "_core");
    return single_stops_
        .try_emplace(port,
                     Path{{.port = port, .domain = &power_.domain(ResourceKind::core, cluster)}})
        .first->second;
}

std::string Machine::memory_name(const Place& place) const {
    if (place.is_in_cluster()) {
        return cluster_name(place.index) +
               (place.kind == Place::Kind::local_buffer ? "_buffer" : "_optimizer_memory");
    }
    return chip_name(place.index) + (place.kind == Place::Kind::dram ? "" : "_global_buffer");
}

UnitPort* Machine::memory(const Place& place) {
    if (place.kind == Place::Kind::registers) {
        return nullptr;
    }
    const std::string unit = memory_name(place);
    if (const auto bridged = bridged_.find(place); bridged != bridged_.end()) {
        if (port_by_name_.emplace(unit, bridged->second.port).second) {
            bridged->second.memory->enrol(*reader_, std::string(basename()) + "." + unit);
        }
        return bridged->second.port;
    }
    return port_to(place.kind == Place::Kind::dram ? ResourceKind::dma : resource_kind_of(place),
                   unit);
}

// The global buffer, the DMA and the links to other chips meet the mesh at its centre.
Machine::Site Machine::site_of(const Place& place) const {
    if (!place.is_in_cluster()) {
        return {place.index, mesh_.centre()};
    }
    return {plan_.chip_of_cluster(place.index), mesh_.at(place.index % plan_.clusters_per_chip())};
}

void Machine::add_hops(std::optional<std::int64_t> chip, Point from, Point to, Path& path) {
    if (from.x == to.x && from.y == to.y) {
        return;
    }
    const ResourceKind kind = chip ? ResourceKind::mesh_link : ResourceKind::chip_link;
    const std::string prefix = chip ? chip_name(*chip) : "board";
    const NetworkDesign& network = design_->network(kind);
    const Grid& grid = kind == ResourceKind::chip_link ? board_ : mesh_;
    const auto hops = network.route(grid, from, to);
    if (hops.empty()) {
        throw std::logic_error("a network's route between two nodes of " + prefix + " has no hop");
    }
    for (const auto& [router, exit] : hops) {
        const std::string node =
            prefix + "_router_x" + std::to_string(router.x) + "y" + std::to_string(router.y);
        if (exit >= network.exits.size() || router.x < 0 || router.x >= grid.width() ||
            router.y < 0 || router.y >= grid.height()) {
            throw std::logic_error("a network's route takes exit " + std::to_string(exit) + " of " +
                                   node + ", which does not exist");
        }
        const std::int64_t index =
            chip ? (*chip * grid.height() + router.y) * grid.width() + router.x : 0;
        path.push_back(
            {port_to(kind, node), tlm::TLM_WRITE_COMMAND, exit, &power_.domain(kind, index)});
    }
}

const Path& Machine::between(const Place& from, const Place& to) {
    const auto [entry, is_new] = routes_.try_emplace({from, to});
    Path& path = entry->second;
    if (!is_new) {
        return path;
    }
    if (UnitPort* source = memory(from)) {
        path.push_back(
            {source, tlm::TLM_READ_COMMAND, 0, &power_.domain(resource_kind_of(from), from.index)});
    }
    Site start = site_of(from);
    const Site goal = site_of(to);
    if (start.chip != goal.chip) {
        add_hops(start.chip, start.node, mesh_.centre(), path);
        add_hops(std::nullopt, board_.at(start.chip), board_.at(goal.chip), path);
        start.node = mesh_.centre();
    }
    add_hops(goal.chip, start.node, goal.node, path);
    if (UnitPort* target = memory(to)) {
        path.push_back(
            {target, tlm::TLM_WRITE_COMMAND, 0, &power_.domain(resource_kind_of(to), to.index)});
    }
    return path;
}

}  // namespace crosstile
