#pragma once

namespace crosstile {

/// For the kernels that are written for each. Every later one includes those before it.
enum class InstructionSet { portable, avx2, avx512 };

/// The processor's, or a lower one that the environment variable CROSSTILE_SIMD names.
InstructionSet best_instruction_set();

}  // namespace crosstile
