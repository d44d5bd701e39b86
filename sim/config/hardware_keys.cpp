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
        .doc("Area of one MiB of this memory; `auto` is `buffer.area_per_mib`.");
    table.add(prefix + "leakage_per_mib", keys.leakage, Dimension::power)
        .range(0, 1e3)
        .doc("Static power of one MiB of this memory; `auto` is `buffer.leakage_per_mib`.");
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
        .doc(
            "Arithmetic lanes of a digital core. Each starts one operation per cycle. Unit: "
            "lanes.");
    table.add("digital.frequency", keys.frequency, Dimension::frequency)
        .range(1, 1e15)
        .cited("1 GHz", puma)
        .doc("Clock frequency of the digital cores.");
    table.add("digital.word_bits", keys.word_bits)
        .range(1, 64)
        .defaults_to("16")
        .doc(
            "Width of an activation, gradient or digital parameter in memory and on links. It sets "
            "costs only: values are not rounded to it. Unit: bits.");
    for (const OpClass op_class : every<OpClass>()) {
        const std::string name(name_of(op_class));
        const ClassRow& row = classes[op_class];
        table.add("digital." + name + "_cycles", keys.cycles[op_class])
            .range(1, 1e6)
            .cited(row.cycles, row.source)
            .doc("Time for which one `" + name + "` operation occupies its lane. Unit: cycles.");
        add_cost(table, "digital." + name + "_energy", keys.energy[op_class], Dimension::energy)
            .cited(row.energy, row.source)
            .doc("Energy of one 16-bit `" + name + "` operation.");
    }
    add_cost(table, "digital.lane_area", keys.lane_area, Dimension::area)
        .cited("4030 um2", puma)
        .doc("Area of one lane of a digital core.");
    add_cost(table, "digital.lane_leakage", keys.lane_leakage, Dimension::power)
        .cited("0.19 mW", puma)
        .doc("Static power of one lane of a digital core.");
}

void add_memory_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    const std::string edram = std::string(puma) + ", 128 KB eDRAM";
    const Need has_global = needs("a global buffer", [&] { return keys.global_size > 0; });
    ChosenKinds& kinds = config.kinds;
    add_kind(table, "buffer.", kinds.local_buffer,
             "The model that times a cluster's local buffer.");
    add_kind(table, "buffer.global_", kinds.global_buffer,
             "The model that times a chip's global buffer.");
    table.add("buffer.local_size", keys.local_size, Dimension::size)
        .range(1, 1e15)
        .defaults_to("1 MiB")
        .doc("Capacity of each cluster's local buffer.");
    table.add("buffer.global_size", keys.global_size, Dimension::size)
        .range(0, 1e15)
        .defaults_to("32 MiB")
        .doc("Capacity of each chip's global buffer.");
    table.add("buffer.spill", config.mapping.spill)
        .doc("Whether a tensor that fits no buffer may go to DRAM.");
    add_bandwidth(table, "buffer.bandwidth", keys.local_buffer.bandwidth)
        .assumed("128 GB/s")
        .doc("Bandwidth of a local buffer's single port, for reads and writes together.");
    table.add("buffer.global_bandwidth", keys.global_bandwidth, Dimension::bandwidth)
        .range(1, 1e24)
        .doc("Bandwidth of the global buffer's port; `auto` is `buffer.bandwidth`.");
    add_time(table, "buffer.latency", keys.local_buffer.latency)
        .cited("2 ns", edram)
        .doc("Access latency of a local buffer.");
    add_time(table, "buffer.global_latency", keys.global_buffer.latency)
        .assumed("10 ns")
        .needing(has_global)
        .doc("Access latency of the global buffer.");
    add_cost(table, "buffer.byte_energy", keys.local_buffer.byte_energy, Dimension::energy)
        .cited("0.79 pJ", edram)
        .doc("Energy to read or write one byte of a local buffer.");
    add_cost(table, "buffer.global_byte_energy", keys.global_buffer.byte_energy, Dimension::energy)
        .assumed("3 pJ")
        .needing(has_global)
        .doc("Energy to read or write one byte of the global buffer.");
    add_cost(table, "buffer.area_per_mib", keys.memory_per_mebibyte.area, Dimension::area)
        .cited("0.968 mm2", edram)
        .doc("Area of one MiB of a local buffer, and by default of the other on-chip memories.");
    add_cost(table, "buffer.leakage_per_mib", keys.memory_per_mebibyte.leakage, Dimension::power)
        .cited("6.16 mW", edram)
        .doc(
            "Static power of one MiB of a local buffer, and by default of the other on-chip "
            "memories.");
    add_density(table, "buffer.global_", keys.global_density);

    table.section({needs_training(), needs_digital_matrix(config)});
    add_kind(table, "optimizer_memory.", kinds.optimizer_memory,
             "The model that times the memory of the optimizer's digital matrices.");
    table.add("optimizer_memory.word_bits", keys.state_bits)
        .range(1, 64)
        .defaults_to("16")
        .doc(
            "Width of an element of the optimizer's digital matrices. It sets costs only: values "
            "are not rounded to it. Unit: bits.");
    add_bandwidth(table, "optimizer_memory.bandwidth", keys.optimizer_memory.bandwidth)
        .assumed("128 GB/s")
        .doc("Bandwidth of the port of each cluster's optimizer memory.");
    add_time(table, "optimizer_memory.latency", keys.optimizer_memory.latency)
        .cited("2 ns", edram)
        .doc("Access latency of the optimizer memory.");
    add_cost(table, "optimizer_memory.byte_energy", keys.optimizer_memory.byte_energy,
             Dimension::energy)
        .cited("0.79 pJ", edram)
        .doc("Energy to read or write one byte of the optimizer memory.");
    add_density(table, "optimizer_memory.", keys.optimizer_density);
    table.section({});

    add_kind(table, "dram.", kinds.dram, "The model that times the DRAM behind a chip.");
    table.add("dram.size", keys.dram_size, Dimension::size)
        .range(1, 1e18)
        .defaults_to("64 GiB")
        .doc("Capacity of the DRAM behind each chip.");
    add_bandwidth(table, "dram.bandwidth", keys.dram.bandwidth)
        .assumed("64 GB/s")
        .doc("Bandwidth of each chip's DRAM, for reads and writes together.");
    add_time(table, "dram.latency", keys.dram.latency)
        .assumed("50 ns")
        .doc("Access latency of the DRAM.");
    add_cost(table, "dram.byte_energy", keys.dram.byte_energy, Dimension::energy)
        .cited("31.2 pJ", "HBM2 at 3.9 pJ a bit (O'Connor, MICRO 2017)")
        .doc("Energy to read or write one byte of DRAM.");
    add_cost(table, "dram.static_power", keys.dram_power, Dimension::power)
        .assumed("100 mW")
        .doc("Refresh and standby power of each chip's DRAM.");
    add_time(table, "dma.latency", keys.dma_latency)
        .assumed("10 ns")
        .doc("Latency that the DMA adds to each transfer to or from DRAM.");
    add_cost(table, "dma.area", keys.dma_area, Dimension::area)
        .assumed("0.05 mm2")
        .doc("Area of each chip's DMA; it is reported under `noc`.");
}

void add_link_keys(KeyTable& table, Config& config) {
    Hardware& keys = config.hardware;
    add_kind(table, "noc.", config.kinds.noc,
             "The topology of the network between a chip's clusters.");
    add_bandwidth(table, "noc.bandwidth", keys.noc.bandwidth)
        .assumed("64 GB/s")
        .doc("Bandwidth of one link of the on-chip network, in each direction.");
    add_time(table, "noc.latency", keys.noc.latency)
        .assumed("2 ns")
        .doc("Latency of one hop of the on-chip network.");
    add_cost(table, "noc.byte_energy", keys.noc.byte_energy, Dimension::energy)
        .cited("1.12 pJ", std::string(isaac) + ", with every port busy")
        .doc("Energy to move one byte over one hop of the on-chip network.");
    add_cost(table, "noc.router_area", keys.router.area, Dimension::area)
        .cited("0.151 mm2", isaac)
        .doc("Area of one router.");
    add_cost(table, "noc.router_leakage", keys.router.leakage, Dimension::power)
        .cited("0.41 mW", puma)
        .doc("Static power of one router.");
    add_cost(table, "link.area", keys.link_interfaces.area, Dimension::area)
        .assumed("2 mm2")
        .doc("Area of one chip's interfaces to other chips.");
    add_cost(table, "link.static_power", keys.link_interfaces.leakage, Dimension::power)
        .assumed("20 mW")
        .doc("Static power of one chip's interfaces to other chips.");
    table.section({needs("more than one chip", [&] { return config.mapping.chips != 1; })});
    add_kind(table, "link.", config.kinds.link, "The topology of the network between chips.");
    add_bandwidth(table, "link.bandwidth", keys.link.bandwidth)
        .cited("6.4 GB/s", isaac)
        .doc("Bandwidth of one link between chips, in each direction.");
    add_time(table, "link.latency", keys.link.latency)
        .assumed("20 ns")
        .doc("Latency of one hop between chips.");
    add_cost(table, "link.byte_energy", keys.link.byte_energy, Dimension::energy)
        .cited("4 pJ", "UCIe 1.0's target of 0.5 pJ a bit")
        .doc("Energy to move one byte over one hop between chips.");
    table.section({});
}

}  // namespace

void add_hardware_keys(KeyTable& table, Config& config) {
    table.add("system.chips", config.mapping.chips)
        .range(1, 65536)
        .doc(
            "Number of chips, joined by a mesh of links; `auto` is as many as the network needs. "
            "Unit: chips.");
    table.add("chip.tiles", config.mapping.tiles_per_chip)
        .range(1, 1e7)
        .doc(
            "Number of arrays on each chip, the optimizer's fast arrays included; `auto` is as "
            "many as the network needs. Unit: arrays.");
    table.add("cluster.tiles", config.hardware.tiles_per_cluster)
        .range(1, 65536)
        .doc(
            "Number of tiles that share a digital core, a local buffer and a router. Unit: tiles.");
    add_tile_keys(table, config);
    add_digital_keys(table, config.hardware.digital);
    add_memory_keys(table, config);
    add_link_keys(table, config);
    add_power_keys(table, config);
}

}  // namespace crosstile
