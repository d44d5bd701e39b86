#include "models/base/vocabulary.h"

#include "models/base/probe.h"

namespace crosstile {
namespace {

template <typename Enum, typename... Names>
constexpr std::string_view pick_name(Enum value, Names... names) {
    static_assert(sizeof...(names) == static_cast<std::size_t>(Enum::size));
    return PerEnum<Enum, std::string_view>{{names...}}[value];
}

}  // namespace

std::string_view name_of(Phase phase) { return pick_name(phase, "forward", "backward", "update"); }

std::string_view name_of(Count count) {
    return pick_name(count, "matvecs", "retry_matvecs", "transfer_matvecs", "rank_one_updates",
                     "transfer_updates", "pulses", "analog_macs", "digital_macs",
                     "noise_management_ops", "bound_management_ops", "optimizer_ops", "digital_ops",
                     "dac_conversions", "adc_conversions", "pulsed_macs", "skipped_matvecs",
                     "clipped_outputs", "buffer_bytes", "noc_byte_hops", "link_byte_hops",
                     "dram_bytes", "digital_tile_macs");
}

std::string_view name_of(Component component) {
    return pick_name(component, "crossbar", "dac", "adc", "management", "update", "programming",
                     "digital", "optimizer_memory", "buffer", "noc", "link", "dram", "static");
}

std::string_view name_of(ResourceKind kind) {
    return pick_name(kind, "tile", "digital_core", "local_buffer", "global_buffer",
                     "optimizer_memory", "mesh_link", "chip_link", "dma", "dram");
}

std::string_view name_of(OpClass op_class) {
    return pick_name(op_class, "add", "compare", "multiply", "mac", "divide", "special");
}

}  // namespace crosstile
