#pragma once

#include <cstdint>
#include <optional>

namespace crosstile {

enum class CachePlace { automatic, local, global, dram };
enum class AttentionUnit { cores, tiles };

/// How the machine runs a language model.
struct LanguageOptions {
    CachePlace cache_place = CachePlace::automatic;
    std::optional<std::int64_t> cache_bits;  ///< Or a machine word.
    AttentionUnit attention_unit = AttentionUnit::cores;
    std::int64_t query_block = 16;
    double expert_skew = 0;
    double longest_prefill = 4e7;  ///< In transactions, beyond which it takes long bursts.
};

}  // namespace crosstile
