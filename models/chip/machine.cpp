#include "models/chip/machine.h"

#include "models/base/arithmetic.h"
#include "models/fabric/dma.h"
#include "models/fabric/memory.h"

namespace crosstile {
namespace {

std::string chip_name(std::int64_t chip) { return "chip" + std::to_string(chip); }

struct Spacer : sc_core::sc_module {
    explicit Spacer(const sc_core::sc_module_name& name) : sc_module(name) {}
};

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

Machine::Machine(const sc_core::sc_module_name& name, const MachineSpec& spec,
                 AnalogParameters parameters, const FloorPlan& largest, std::int64_t most_tiles)
    : sc_module(name),
      spec_(spec),
      parameters_(std::move(parameters)),
      plan_(largest),
      mesh_(largest.clusters_per_chip()),
      board_(largest.chips),
      stock_(std::make_unique<UnitStock>()),
      probe_(*stock_),
      sequencer_("sequencer") {
    const auto stock = [&](ResourceKind kind, std::int64_t count, std::int64_t most) {
        stock_->add(kind, std::min(count, most),
                    [&](const std::string& stem) { return build_port(kind, stem); });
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
    if (!stock_) {
        throw std::logic_error(std::string(name()) + " was not built ahead, so it cannot change");
    }
    spec_ = spec;
    parameters_ = std::move(parameters);
    plan_ = plan;
    mesh_ = Grid(plan.clusters_per_chip());
    board_ = Grid(plan.chips);
    port_by_name_.clear();
    single_stops_.clear();
    routes_.clear();
    stock_->recall(probe);
}

// The kernel looks for a port from the back of its list, but for a module or a child from the
// front, and it fills a gap with the last entry. So the spacers go first, to open gaps at the
// front, and then all else in reverse. Each is found at once; any other order takes quadratic time.
Machine::~Machine() {
    spacers_.clear();
    for (; !ports_.empty(); ports_.pop_back()) {
        ports_.back().port.reset();
        while (units_.size() > ports_.back().units_before) {
            units_.pop_back();
        }
    }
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

Unit& Machine::build_unit(ResourceKind kind, const std::string& name) {
    switch (kind) {
        case ResourceKind::tile:
            return build<Tile>(name, spec_.tile, parameters_);
        case ResourceKind::core:
            return build<DigitalCore>(name, spec_.core);
        case ResourceKind::local_buffer:
            return build<Memory>(name, kind, spec_.local_buffer);
        case ResourceKind::global_buffer:
            return build<Memory>(name, kind, spec_.global_buffer);
        case ResourceKind::optimizer_memory:
            return build<Memory>(name, kind, spec_.optimizer_memory);
        case ResourceKind::mesh_link:
            return build<Router>(name, kind, spec_.noc);
        case ResourceKind::chip_link:
            return build<Router>(name, kind, spec_.link);
        default:
            return build<Dma>(name + "_dma", spec_.dma,
                              build<Memory>(name + "_dram", ResourceKind::dram, spec_.dram));
    }
}

UnitPort* Machine::build_port(ResourceKind kind, const std::string& name) {
    // More than one each, since the kernel adds a module of its own, which takes a gap for good.
    while (spacers_.size() < 4) {
        const BuildScope scope(spacers_.size() < 2 ? static_cast<sc_module&>(*this) : sequencer_);
        spacers_.push_back(std::make_unique<Spacer>(sc_core::sc_gen_unique_name("spacer")));
    }
    const std::size_t units_before = units_.size();
    Unit& unit = build_unit(kind, name);
    const BuildScope scope(sequencer_);
    ports_.push_back({std::make_unique<UnitPort>(unit.basename(), unit), units_before});
    return ports_.back().port.get();
}

UnitPort* Machine::port_to(ResourceKind kind, const std::string& name) {
    UnitPort*& port = port_by_name_[name];
    if (port == nullptr) {
        port = stock_ ? stock_->take(kind, name) : build_port(kind, name);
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
    return single_stops_.try_emplace(port, Path{{port}}).first->second;
}

const Path& Machine::to_core(std::int64_t cluster) {
    UnitPort* port = port_to(ResourceKind::core, cluster_name(cluster) + "_core");
    return single_stops_.try_emplace(port, Path{{port}}).first->second;
}

UnitPort* Machine::memory(const Place& place) {
    switch (place.kind) {
        case Place::Kind::registers:
            return nullptr;
        case Place::Kind::local_buffer:
            return port_to(ResourceKind::local_buffer, cluster_name(place.index) + "_buffer");
        case Place::Kind::optimizer_memory:
            return port_to(ResourceKind::optimizer_memory,
                           cluster_name(place.index) + "_optimizer_memory");
        case Place::Kind::global_buffer:
            return port_to(ResourceKind::global_buffer, chip_name(place.index) + "_global_buffer");
        case Place::Kind::dram:
            break;
    }
    return port_to(ResourceKind::dma, chip_name(place.index));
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
    while (from.x != to.x || from.y != to.y) {
        UnitPort* router = port_to(
            kind, prefix + "_router_x" + std::to_string(from.x) + "y" + std::to_string(from.y));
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
