#include "sim/run/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/cost/machine_spec.h"
#include "sim/io/text.h"
#include "sim/run/floor_plan_picture.h"
#include "sim/run/layer_kind.h"

namespace crosstile {
namespace {

void add_layers(const Target& target, const std::vector<HeldUnit>& units, const Account& account,
                RunReport& report) {
    Bill bill = price(target.costs, target.mapping.plan, target.mapping.layout, units, account);
    report.energy = bill.energy;
    report.area = bill.area;
    report.static_energy = bill.static_energy.by_component;
    report.global_buffer_leakage = bill.static_energy.by_kind[ResourceKind::global_buffer];
    report.unowned_energy = bill.static_energy.unowned;
    // A run may be shorter than a window, or have a part that a checkpoint did not measure.
    const Watts mean(
        account.elapsed > Seconds() ? bill.energy.sum().value() / account.elapsed.value() : 0);
    report.peak_power = std::max(account.peak_power, mean);
    for (const Phase phase : every<Phase>()) {
        report.phases[phase] = {account.whole[phase]};
    }
    for (LayerId id = 0; id < target.graph.layers.size(); ++id) {
        const Layer& layer = target.graph.layers[id];
        LayerReport& own =
            report.layers.emplace_back(LayerReport{.name = layer.name,
                                                   .op = layer.op,
                                                   .input_shape = layer.input_shape,
                                                   .output_shape = layer.output_shape});
        own.static_energy = bill.static_energy.by_layer[id];
        for (const Phase phase : every<Phase>()) {
            const PhaseRecord& record =
                own.phases[phase] = {account.layers[id][phase], std::move(bill.layers[id][phase])};
            report.phases[phase].counts += record.counts;
            report.phases[phase].energy += record.energy;
            report.phases[phase].queued += record.queued;
            report.phases[phase].unmetered += record.unmetered;
        }
    }
}

/// A tile that layers share counts for the first of them.
void add_tiles(const Target& target, RunReport& report) {
    const FloorPlan& plan = target.mapping.plan;
    std::set<std::int64_t> used;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        LayerReport& owner = report.layers[target.graph.nodes[matrix.users[0]].layer];
        const std::size_t before = used.size();
        used.insert(matrix.placement.begin(), matrix.placement.end());
        const std::int64_t tiles =
            matrix.stays ? static_cast<std::int64_t>(used.size() - before) : matrix.tiles();
        owner.weights += matrix.shape.weights();
        owner.tiles += tiles;
        owner.optimizer_tiles += target.traits_for(matrix).has_fast_array ? tiles : 0;
    }
    report.chip_tiles = plan.chips * plan.tiles_per_chip;
    report.used_tiles = std::ssize(used);
    for (const LayerReport& layer : report.layers) {
        const Hardware& keys = target.config.of_type(layer.grade.type).hardware;
        for (const PhaseRecord& record : layer.phases.values) {
            const Counts& counts = record.counts;
            report.hardware_macs +=
                static_cast<double>(counts[Count::matvecs] + counts[Count::retry_matvecs] +
                                    counts[Count::transfer_matvecs] +
                                    counts[Count::rank_one_updates]) *
                static_cast<double>(keys.tile_rows * keys.tile_columns);
        }
    }
}

void add_placements(const Target& target, RunReport& report) {
    std::vector<double> used_cells(report.layers.size(), 0.0);
    std::vector<double> cells(report.layers.size(), 0.0);
    for (NodeId id = 0; id < target.graph.nodes.size(); ++id) {
        const Node& node = target.graph.nodes[id];
        LayerReport& layer = report.layers[node.layer];
        if (!node.op->is_view()) {
            layer.cores = std::max(layer.cores, std::ssize(target.mapping.cores[id]));
        }
        layer.reuse = std::max(layer.reuse, node.op->matrix() ? node.op->firings() : 0);
        const MappedMatrix* matrix = target.mapping.tiles_of(id);
        if (matrix == nullptr) {
            continue;
        }
        const Config& own = target.config.of_type(matrix->grade.type);
        layer.analog = true;
        layer.grade = matrix->grade;
        layer.tile_type = target.config.type_names()[matrix->grade.type];
        layer.tile_kind = own.kinds.tile.names()[own.kinds.tile.index];
        layer.has_digital_tiles = has_digital_tiles(own.analog);
        layer.replicas = std::max(layer.replicas, matrix->replicas);
        layer.folds = std::max(layer.folds, matrix->folds());
        for (const Block& block : matrix->blocks) {
            used_cells[node.layer] += static_cast<double>(block.shape.cells());
            cells[node.layer] +=
                static_cast<double>(own.hardware.tile_rows * own.hardware.tile_columns);
        }
        layer.utilization = used_cells[node.layer] / cells[node.layer];
    }
}

void add_resources(const std::vector<Resource>& resources, const Account& account,
                   RunReport& report) {
    PerEnum<ResourceKind, std::optional<std::size_t>> busiest;
    for (std::size_t id = 0; id < resources.size(); ++id) {
        report.occupied[resources[id].kind] += Timebase().seconds(account.resources[id].occupied);
        auto& best = busiest[resources[id].kind];
        if (account.resources[id].occupied > (best ? account.resources[*best].occupied : 0)) {
            best = id;
        }
    }
    for (const auto& best : busiest.values) {
        if (best) {
            const Account::Use& use = account.resources[*best];
            report.resources.push_back(
                {resources[*best].kind, resources[*best].name,
                 use.is_shared ? "" : report.layers[use.layer.value_or(0)].name,
                 Timebase().seconds(use.occupied)});
        }
    }
    std::stable_sort(report.resources.begin(), report.resources.end(),
                     [](const ResourceUse& a, const ResourceUse& b) { return a.busy > b.busy; });
}

void add_memory(const Target& target, const Program& program,
                const std::vector<Resource>& resources, const Account& account, RunReport& report) {
    const MachineSpec& spec = target.spec;
    const FloorPlan& plan = target.mapping.plan;
    std::int64_t state_bytes = 0;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        if (matrix.is_on_tiles()) {
            state_bytes +=
                ceil_div(matrix.shape.weights() * target.traits_for(matrix).digital_matrices *
                             spec.state_bits,
                         8);
        }
    }
    const auto add = [&](ResourceKind kind, double copies, const MemorySpec& memory,
                         std::int64_t used) {
        MemoryUse& use = report.memory.emplace_back(MemoryUse{
            std::string(name_of(kind)),
            static_cast<std::int64_t>(std::min(copies * static_cast<double>(memory.bytes), 9e18)),
            used});
        for (std::size_t id = 0; id < resources.size(); ++id) {
            if (const Account::Use& own = account.resources[id]; resources[id].kind == kind) {
                use.read_bytes += own.bytes_read;
                use.written_bytes += own.bytes_written;
                use.weight_read_bytes += own.weight_bytes_read;
                use.weight_written_bytes += own.weight_bytes_written;
            }
        }
    };
    const auto chips = static_cast<double>(plan.chips);
    add(ResourceKind::local_buffer, static_cast<double>(plan.clusters()), spec.local_buffer,
        program.reserved_bytes.local_buffers);
    add(ResourceKind::global_buffer, chips, spec.global_buffer,
        program.reserved_bytes.global_buffers);
    add(ResourceKind::optimizer_memory, chips * static_cast<double>(plan.tiles_per_chip),
        spec.optimizer_memory, state_bytes);
    add(ResourceKind::dram, chips, spec.dram, program.reserved_bytes.dram);
}

void add_assumptions(const Target& target, RunReport& report) {
    const Config& config = target.config;
    std::vector<std::string>& lines = report.assumptions;
    lines = config.assumptions;
    lines.insert(lines.end(), target.graph.assumptions.begin(), target.graph.assumptions.end());
    report.warnings.insert(report.warnings.end(), target.graph.warnings.begin(),
                           target.graph.warnings.end());
    std::set<LayerKind> on_tiles;
    const Config* analog = &config;
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        if (matrix.is_on_tiles() && !has_digital_tiles(target.parameters_of(matrix))) {
            on_tiles.insert(layer_kind_of(target.graph, matrix));
            analog = &config.of_type(matrix.grade.type);
        }
    }
    if (!on_tiles.empty()) {
        for (std::string& line : assumed_rate_lines(*analog, report.options, on_tiles)) {
            lines.push_back(std::move(line));
        }
        if (const ReadParameters& read = analog->analog.forward;
            read.is_perfect || read.out_res <= 0 || read.inp_res <= 0) {
            lines.push_back(
                fmt::format("Forward reads are not rounded, or only in part, but are charged for "
                            "{}-bit DACs and {}-bit ADCs.",
                            read.inp_bits, charged_bits(read.out_res, analog->hardware.adc.bits)));
        }
    }
    std::vector<std::string> assumed = assumed_cost_keys(config, report.options);
    for (const TileType& type : config.tile_types) {
        for (const std::string& key : assumed_cost_keys(*type.config, report.options)) {
            if (std::ranges::count(assumed, key) == 0) {
                assumed.push_back(key);
            }
        }
    }
    if (!assumed.empty()) {
        lines.push_back("Cost figures without a published source: " + joined(assumed) + ".");
    }
    if (const auto keys = unscaled_cost_keys(config, report.options); !keys.empty()) {
        lines.push_back("technology.node and technology.supply do not scale these figures: " +
                        joined(keys) + ".");
    }
}

}  // namespace

RunReport summarise(const Target& target, const Program& program,
                    const std::vector<Resource>& resources, const std::vector<HeldUnit>& units,
                    const Account& account, const RunOptions& options) {
    RunReport report{.workload = target.graph.name, .options = options, .samples = account.samples};
    report.options.steps = account.steps;
    report.latency = account.elapsed;
    report.transactions = account.transactions;
    report.chips = target.mapping.plan.chips;
    report.clusters = target.mapping.plan.clusters();
    report.stages = target.mapping.stages;
    add_layers(target, units, account, report);
    add_placements(target, report);
    add_tiles(target, report);
    add_resources(resources, account, report);
    report.floor_plan = floor_plan_picture(target.mapping.plan, resources, account);
    add_memory(target, program, resources, account, report);
    add_compiler_statistics(target, program, report);
    add_assumptions(target, report);
    add_cost_notes(target, units, account, report);
    add_advice(target, account, report);
    return report;
}

}  // namespace crosstile
