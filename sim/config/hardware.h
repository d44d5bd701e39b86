#pragma once

#include <cstdint>
#include <optional>

#include "models/base/power.h"
#include "models/base/vocabulary.h"

// The hardware's keys as users give them, in SI base units. The key table holds their defaults,
// and machine_spec() applies the laws. An empty optional means "by the law".

namespace crosstile {

struct CrossbarKeys {
    double read_voltage = 0;
    double conductance = 0;
    double read_time = 0;
    double wire_energy = 0;
    double cell_area = 0;
    std::optional<double> cell_energy;
    std::int64_t devices = 2;
    std::int64_t read_phases = 1;
};

struct DacKeys {
    std::int64_t bits = 7;
    double energy_per_bit = 0;
    std::optional<double> conversion_energy;
    double step_time = 0;
    double area = 0;
    std::optional<double> pass_time;
};

struct AdcKeys {
    std::int64_t bits = 9;
    std::int64_t count = 0;
    double energy_per_bit = 0;
    double energy_per_level_squared = 0;
    double time_per_bit = 0;
    double time_per_bit_and_row = 0;
    std::optional<double> conversion_time;
    std::optional<double> conversion_energy;
    std::optional<double> area;
    bool holds_samples = true;
};

struct ManagerKeys {
    std::int64_t lanes = 0;
    double frequency = 0;
    double op_energy = 0;
    double lane_area = 0;
};

struct PulseKeys {
    double slot_time = 0;
    double line_energy = 0;
    double energy = 0;
    double line_area = 0;
};

struct DigitalKeys {
    std::int64_t lanes = 0;
    double frequency = 0;
    std::int64_t word_bits = 0;
    PerEnum<OpClass, std::int64_t> cycles;
    PerEnum<OpClass, double> energy;
    double lane_area = 0;
    double lane_leakage = 0;
};

/// A memory's port, or a link.
struct ChannelKeys {
    double bandwidth = 0;
    double latency = 0;
    double byte_energy = 0;
};

struct PartKeys {
    double area = 0;
    double leakage = 0;
};

/// A memory's area and leakage for each MiB, where they differ from the local buffers'.
struct DensityKeys {
    std::optional<double> area;
    std::optional<double> leakage;
};

/// A tile's static power, beside `tile.leakage`.
struct LeakageKeys {
    double per_square_millimetre = 0;
    std::optional<double> dac;
    std::optional<double> adc;
    std::optional<double> manager_lane;
    std::optional<double> pulse_line;
    double cell = 0;
};

struct PowerKeys {
    Gating gating = Gating::none;
    double clock_ratio = 0;
    double window = 0;
    double idle_threshold = 0;
    double wake_time = 0;
    double break_even_time = 0;
    double off_share = 0;
    double retention_share = 0;
    double awake_size = 0;
};

struct Hardware {
    std::int64_t tile_rows = 512;
    std::int64_t tile_columns = 512;
    std::int64_t tiles_per_cluster = 4;
    std::int64_t turn_vectors = 0;
    double tile_leakage = 0;
    LeakageKeys leakage;
    PowerKeys power;
    CrossbarKeys crossbar;
    DacKeys dac;
    AdcKeys adc;
    ManagerKeys manager;
    PulseKeys pulse;
    double programming_row_time = 0;
    double programming_cell_energy = 0;
    std::int64_t weight_bits = 0;
    DigitalKeys digital;
    double local_size = 0;
    double global_size = 0;
    double dram_size = 0;
    std::int64_t state_bits = 0;
    ChannelKeys local_buffer;
    ChannelKeys global_buffer;
    std::optional<double> global_bandwidth;
    ChannelKeys optimizer_memory;
    PartKeys memory_per_mebibyte;
    ChannelKeys noc;
    PartKeys router;
    ChannelKeys link;
    PartKeys link_interfaces;
    ChannelKeys dram;
    double dram_power = 0;
    double dma_latency = 0;
    double dma_area = 0;
    double tile_other_area = 0;
    DensityKeys global_density;
    DensityKeys optimizer_density;
    std::optional<double> node;
    std::optional<double> supply;
    double endurance = 0;
    std::optional<double> fast_endurance;
    double life = 0;
};

}  // namespace crosstile
