#include "models/analog/instruction_set.h"

#include <cstdlib>
#include <string_view>

namespace crosstile {
namespace {

InstructionSet find_instruction_set() {
#if defined(__x86_64__)
    const char* setting = std::getenv("CROSSTILE_SIMD");
    const std::string_view limit = setting == nullptr ? "" : setting;
    if (limit != "portable" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return limit != "avx2" && __builtin_cpu_supports("avx512f") ? InstructionSet::avx512
                                                                    : InstructionSet::avx2;
    }
#endif
    return InstructionSet::portable;
}

}  // namespace

InstructionSet best_instruction_set() {
    static const InstructionSet best = find_instruction_set();
    return best;
}

}  // namespace crosstile
