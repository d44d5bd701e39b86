#pragma once

#include "models/base/vocabulary.h"

namespace crosstile {

/// What a stretch of the critical path was spent on. Checkpoints keep these by position.
enum class Delay : std::uint8_t {
    adc_rounds,  ///< Conversions of which each ADC makes several for one pass.
    adc_conversion,
    pass,
    managers,
    pulses,
    programming,
    other_meters,  ///< A tile's, from kinds that are not built in.
    core_rounds,   ///< Operations of which each lane takes several for one vector.
    core_cycles,
    local_bandwidth,
    local_latency,
    global_bandwidth,
    global_latency,
    optimizer_bandwidth,
    optimizer_latency,
    noc_bandwidth,
    noc_latency,
    link_bandwidth,
    link_latency,
    dram_bandwidth,
    dram_latency,
    dma_latency,
    waking,
    size
};

/// In ticks.
using Delays = PerEnum<Delay, double>;

}  // namespace crosstile
