#include "sim/run/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/analog/optimizer_traits.h"
#include "sim/cost/machine_spec.h"
#include "sim/io/text.h"
#include "sim/run/floor_plan_picture.h"
#include "sim/run/layer_kind.h"

namespace crosstile {
namespace {

void add_layers(const Target& target, const std::vector<HeldUnit>& units, const Account& account,
                RunReport& report) {
    Bill bill = price(target.graph, target.costs, target.mapping.plan, units, account);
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

void add_weights(const Target& target, RunReport& report) {
    const bool has_fast_arrays = report.options.task == Task::training &&
                                 traits_of(target.config.analog.optimizer).has_fast_array;
    std::vector<double> used_cells(report.layers.size(), 0.0);
    std::vector<double> cells(report.layers.size(), 0.0);
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        LayerReport& owner = report.layers[target.graph.nodes[matrix.users[0]].layer];
        owner.weights += matrix.shape.weights();
        owner.tiles += matrix.tiles();
        owner.optimizer_tiles += has_fast_arrays ? matrix.tiles() : 0;
        for (const NodeId user : matrix.users) {
            const Node& node = target.graph.nodes[user];
            LayerReport& layer = report.layers[node.layer];
            layer.analog = matrix.is_analog();
            layer.reuse = std::max(layer.reuse, node.op->firings());
            layer.replicas = std::max(layer.replicas, matrix.replicas);
            for (const Block& block : matrix.blocks) {
                used_cells[node.layer] += static_cast<double>(block.shape.cells());
                cells[node.layer] +=
                    static_cast<double>(target.spec.tile.rows * target.spec.tile.columns);
                layer.utilization = used_cells[node.layer] / cells[node.layer];
            }
        }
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
        if (matrix.is_analog() && spec.optimizer_memory.bytes > 0) {
            state_bytes += ceil_div(matrix.shape.weights() *
                                        traits_of(target.config.analog.optimizer).digital_matrices *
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
    for (const MappedMatrix& matrix : target.mapping.matrices) {
        if (matrix.is_analog()) {
            on_tiles.insert(layer_kind_of(target.graph, matrix));
        }
    }
    if (!on_tiles.empty()) {
        for (std::string& line : assumed_rate_lines(config, report.options, on_tiles)) {
            lines.push_back(std::move(line));
        }
        if (const ReadParameters& read = config.analog.forward;
            read.is_perfect || read.out_res <= 0 || read.inp_res <= 0) {
            lines.push_back(
                fmt::format("Forward reads are not rounded, or only in part, but are charged for "
                            "{}-bit DACs and {}-bit ADCs.",
                            read.inp_bits, charged_bits(read.out_res, config.hardware.adc.bits)));
        }
        lines.emplace_back(target.mapping.stages == 1
                               ? "The weights are on the tiles when the run starts; programming "
                                 "them is not charged."
                               : fmt::format("The network runs in {} stages, and every step "
                                             "programs every tile's weights anew.",
                                             target.mapping.stages));
    }
    if (const auto keys = assumed_cost_keys(config, report.options); !keys.empty()) {
        lines.push_back("Cost figures without a published source: " + joined(keys) + ".");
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
    add_weights(target, report);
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
