#include <array>

#include "models/analog/optimizer_traits.h"
#include "sim/config/cost_keys.h"

namespace crosstile {
namespace {

constexpr const char* isaac = "ISAAC (Shafiee, ISCA 2016), Table I, 32 nm";

Key& add_bandwidth(KeyTable& table, const std::string& name, double& field) {
    return table.add(name, field, Dimension::bandwidth).range(1, 1e24);
}

void add_density(KeyTable& table, const std::string& prefix, DensityKeys& keys) {
    table.add(prefix + "area_per_mib", keys.area, Dimension::area)
        .range(0, 1)
        .doc("One MiB of it, if that differs from a local buffer's.");
    table.add(prefix + "leakage_per_mib", keys.leakage, Dimension::power)
        .range(0, 1e3)
        .doc("The same MiB.");
}

template <typename Model>
void add_kind(KeyTable& table, const std::string& prefix, KindChoice<Model>& kinds,
              const char* description) {
    table.add_keys_of(table.add_kinds(prefix + "kind", kinds, kinds.index).doc(description), prefix,
                      kinds);
}

void add_digital_keys(KeyTable& table, DigitalKeys& keys) {
    struct ClassRow {
        const char* cycles;
        const char* energy;
        const char* source;
    };
    const PerEnum<OpClass, ClassRow> classes{
        {{{"1", "0.27 pJ", puma},
          {"1", "0.27 pJ", puma},
          {"1", "0.57 pJ", puma},
          {"1", "0.84 pJ", "the sum of PUMA's multiply and add"},
          {"1", "1.08 pJ", puma},
          {"4", "2 pJ", Key::assumption}}}};
    table.add("digital.lanes", keys.lanes)
        .range(1, 1e12)
        .defaults_to("256")
        .doc("Operations that a core starts per cycle.");
    table.add("digital.frequency", keys.frequency, Dimension::frequency)
        .range(1, 1e15)
        .cited("1 GHz", puma)
        .doc("A core's clock.");
    table.add("digital.word_bits", keys.word_bits)
        .range(1, 64)
        .defaults_to("16")
        .doc(
            "Size of an activation, gradient or digital parameter in memory and on links. Values "
            "are not rounded to it.");
    for (const OpClass op_class : every<OpClass>()) {
        const std::string name(name_of(op_class));
        const ClassRow& row = classes[op_class];
        table.add("digital." + name + "_cycles", keys.cycles[op_class])
            .range(1, 1e6)
            .cited(row.cycles, row.source)
            .doc("Cycles for which one `" + name + "` keeps its lane.");
        add_cost(table, "digital." + name + "_energy", keys.energy[op_class], Dimension::energy)
            .cited(row.energy, row.source)
            .doc("One 16-bit `" + name + "`.");
    }
    add_cost(table, "digital.lane_area", keys.lane_area, Dimension::area)
        .cited("4030 um2", puma)
        .doc("One lane.");
    add_cost(table, "digital.lane_leakage", keys.lane_leakage, Dimension::power)
        .cited("0.19 mW", puma)
        .doc("One lane.");
}

void add_memory_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    const std::string edram = std::string(puma) + ", 128 KB eDRAM";
    const Need has_global = needs("a global buffer", [&] { return keys.global_size > 0; });
    ChosenKinds& kinds = config.kinds;
    add_kind(table, "buffer.", kinds.local_buffer, "The kind of a cluster's buffer.");
    add_kind(table, "buffer.global_", kinds.global_buffer, "The kind of a chip's buffer.");
    table.add("buffer.local_size", keys.local_size, Dimension::size)
        .range(1, 1e15)
        .defaults_to("1 MiB")
        .doc("One cluster's buffer.");
    table.add("buffer.global_size", keys.global_size, Dimension::size)
        .range(0, 1e15)
        .defaults_to("32 MiB")
        .doc("One chip's buffer.");
    table.add("buffer.spill", config.mapping.spill)
        .doc("Whether a tensor that fits no buffer may go to DRAM.");
    add_bandwidth(table, "buffer.bandwidth", keys.local_buffer.bandwidth)
        .assumed("128 GB/s")
        .doc("A buffer's one port.");
    table.add("buffer.global_bandwidth", keys.global_bandwidth, Dimension::bandwidth)
        .range(1, 1e24)
        .doc("The global buffer's port, if it differs.");
    add_time(table, "buffer.latency", keys.local_buffer.latency)
        .cited("2 ns", edram)
        .doc("Of a local buffer.");
    add_time(table, "buffer.global_latency", keys.global_buffer.latency)
        .assumed("10 ns")
        .needing(has_global)
        .doc("Of the global buffer.");
    add_cost(table, "buffer.byte_energy", keys.local_buffer.byte_energy, Dimension::energy)
        .cited("0.79 pJ", edram)
        .doc("Reading or writing one byte of a local buffer.");
    add_cost(table, "buffer.global_byte_energy", keys.global_buffer.byte_energy, Dimension::energy)
        .assumed("3 pJ")
        .needing(has_global)
        .doc("The same for the global buffer.");
    add_cost(table, "buffer.area_per_mib", keys.memory_per_mebibyte.area, Dimension::area)
        .cited("0.968 mm2", edram)
        .doc("One MiB of a local buffer, and by default of the other memories.");
    add_cost(table, "buffer.leakage_per_mib", keys.memory_per_mebibyte.leakage, Dimension::power)
        .cited("6.16 mW", edram)
        .doc("The same MiB.");
    add_density(table, "buffer.global_", keys.global_density);

    table.section({needs_training(), needs_digital_matrix(config)});
    add_kind(table, "optimizer_memory.", kinds.optimizer_memory,
             "The kind of the memory that holds the optimizer's digital matrices.");
    table.add("optimizer_memory.word_bits", keys.state_bits)
        .range(1, 64)
        .defaults_to("16")
        .doc("Size of an element of the optimizer's matrices. Values are not rounded to it.");
    add_bandwidth(table, "optimizer_memory.bandwidth", keys.optimizer_memory.bandwidth)
        .assumed("128 GB/s")
        .doc("The port of one cluster's memory.");
    add_time(table, "optimizer_memory.latency", keys.optimizer_memory.latency)
        .cited("2 ns", edram)
        .doc("Of one access.");
    add_cost(table, "optimizer_memory.byte_energy", keys.optimizer_memory.byte_energy,
             Dimension::energy)
        .cited("0.79 pJ", edram)
        .doc("Reading or writing one byte.");
    add_density(table, "optimizer_memory.", keys.optimizer_density);
    table.section({});

    add_kind(table, "dram.", kinds.dram, "The kind of the memory behind a chip.");
    table.add("dram.size", keys.dram_size, Dimension::size)
        .range(1, 1e18)
        .defaults_to("64 GiB")
        .doc("The DRAM behind one chip.");
    add_bandwidth(table, "dram.bandwidth", keys.dram.bandwidth)
        .assumed("64 GB/s")
        .doc("Reads and writes together.");
    add_time(table, "dram.latency", keys.dram.latency).assumed("50 ns").doc("Of one access.");
    add_cost(table, "dram.byte_energy", keys.dram.byte_energy, Dimension::energy)
        .cited("31.2 pJ", "HBM2 at 3.9 pJ a bit (O'Connor, MICRO 2017)")
        .doc("Reading or writing one byte.");
    add_cost(table, "dram.static_power", keys.dram_power, Dimension::power)
        .assumed("100 mW")
        .doc("Refresh and standby of one DRAM.");
    add_time(table, "dma.latency", keys.dma_latency)
        .assumed("10 ns")
        .doc("Added to each transfer to or from DRAM.");
    add_cost(table, "dma.area", keys.dma_area, Dimension::area)
        .assumed("0.05 mm2")
        .doc("Reported under `noc`.");
}

void add_link_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    add_kind(table, "noc.", config.kinds.noc, "The network between a chip's clusters.");
    add_bandwidth(table, "noc.bandwidth", keys.noc.bandwidth)
        .assumed("64 GB/s")
        .doc("One direction of one mesh link.");
    add_time(table, "noc.latency", keys.noc.latency).assumed("2 ns").doc("One hop.");
    add_cost(table, "noc.byte_energy", keys.noc.byte_energy, Dimension::energy)
        .cited("1.12 pJ", std::string(isaac) + ", with every port busy")
        .doc("One byte over one hop.");
    add_cost(table, "noc.router_area", keys.router.area, Dimension::area)
        .cited("0.151 mm2", isaac)
        .doc("One router.");
    add_cost(table, "noc.router_leakage", keys.router.leakage, Dimension::power)
        .cited("0.41 mW", puma)
        .doc("One router.");
    add_cost(table, "link.area", keys.link_interfaces.area, Dimension::area)
        .assumed("2 mm2")
        .doc("One chip's interfaces to other chips.");
    add_cost(table, "link.static_power", keys.link_interfaces.leakage, Dimension::power)
        .assumed("20 mW")
        .doc("The same interfaces.");
    table.section({needs("more than one chip", [&] { return config.mapping.chips != 1; })});
    add_kind(table, "link.", config.kinds.link, "The network between chips.");
    add_bandwidth(table, "link.bandwidth", keys.link.bandwidth)
        .cited("6.4 GB/s", isaac)
        .doc("One direction of one link between chips.");
    add_time(table, "link.latency", keys.link.latency)
        .assumed("20 ns")
        .doc("One hop between chips.");
    add_cost(table, "link.byte_energy", keys.link.byte_energy, Dimension::energy)
        .cited("4 pJ", "UCIe 1.0's target of 0.5 pJ a bit")
        .doc("One byte over one hop.");
    table.section({});
}

}  // namespace

void add_hardware_keys(KeyTable& table, Config& config) {
    table.add("system.chips", config.mapping.chips)
        .range(1, 65536)
        .doc("Chips on a mesh of links; `auto` is as many as the network needs.");
    table.add("chip.tiles", config.mapping.tiles_per_chip)
        .range(1, 1e7)
        .doc(
            "Arrays on one chip, the optimizer's included; `auto` is as many as the network "
            "needs.");
    table.add("cluster.tiles", config.hardware.tiles_per_cluster)
        .range(1, 65536)
        .doc("Arrays of weights that share a core, a buffer and a router.");
    add_tile_keys(table, config);
    add_digital_keys(table, config.hardware.digital);
    add_memory_keys(table, config);
    add_link_keys(table, config);
    add_power_keys(table, config);
}

}  // namespace crosstile
