#include "sim/config/key.h"

namespace crosstile {

void add_language_keys(KeyTable& table, Config& config) {
    LanguageOptions& options = config.language;
    table.section(
        {{"a language model", [](const RunOptions& run) { return run.is_language_model; }}});
    table.add_choice("cache.place", options.cache_place, {"auto", "local", "global", "dram"})
        .doc(
            "Where the key and value cache is kept. `auto` gives each layer the first place that "
            "has room: a quarter of a local buffer, half of the global one, or the DRAM.");
    table.add("cache.bits", options.cache_bits)
        .range(2, 32)
        .doc(
            "Width of a cached key or value. `auto` is `digital.word_bits`, and rounds nothing; "
            "with a number, functional mode rounds each head to that width. Unit: bits.");
    table.add_choice("attention.unit", options.attention_unit, {"cores", "tiles"})
        .doc("Whether digital cores or digital tiles multiply queries with the cache.");
    table.add("attention.query_block", options.query_block)
        .range(1, 4096)
        .doc(
            "Number of a prompt's tokens that attention takes together, so that they share one "
            "reading of the cache. Unit: tokens.");
    table.add("assume.expert_skew", options.expert_skew)
        .range(0, 100)
        .needing(needs_mode(Mode::timing))
        .doc(
            "Expert i is chosen in proportion to 1 / (i + 1) to this power, but at most once for a "
            "token; 0 is an even choice. Unit: exponent.");
    table.add("simulation.longest_prefill", options.longest_prefill)
        .range(0, 1e18)
        .doc(
            "A prefill that would be longer than this is simulated in long bursts, whose lag is "
            "measured and taken off. "
            "Unit: transactions.");
    table.section({});
}

}  // namespace crosstile
