#include "models/base/cost_item.h"

namespace crosstile {

std::string_view name_of(CostItem item) {
    static constexpr PerEnum<CostItem, std::string_view> names{{"cell_read",
                                                                "wire",
                                                                "dac",
                                                                "adc",
                                                                "noise_manager",
                                                                "bound_manager",
                                                                "pulse_line",
                                                                "weight_pulse",
                                                                "fast_pulse",
                                                                "programming",
                                                                "add",
                                                                "compare",
                                                                "multiply",
                                                                "mac",
                                                                "divide",
                                                                "special",
                                                                "local_buffer",
                                                                "global_buffer",
                                                                "optimizer_memory",
                                                                "noc",
                                                                "link",
                                                                "dram"}};
    return names[item];
}

}  // namespace crosstile
