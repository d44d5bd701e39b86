#include "sim/network/import/rope_fields.h"

#include <fmt/format.h>

#include <cmath>

namespace crosstile {
namespace {

constexpr double least = 1e-6;
constexpr double most = 1e12;

void read_llama3(Fields& fields, Rope& rope) {
    rope.slow_turns = fields.number("low_freq_factor", std::nullopt, least, most);
    rope.fast_turns = fields.number("high_freq_factor", std::nullopt, least, most);
    if (rope.fast_turns <= rope.slow_turns) {
        fields.fail("high_freq_factor", "expected a number above low_freq_factor");
    }
}

void read_yarn(Fields& fields, Rope& rope) {
    rope.slow_turns = fields.number("beta_slow", 1, least, most);
    rope.fast_turns = fields.number("beta_fast", 32, least, most);
    rope.rounds_pairs = fields.flag("truncate", true);
    fields.find("finetuned");  // a remark of YaRN's own checkpoints
    const auto amplitude = [&](double weight) { return 1 + 0.1 * weight * std::log(rope.factor); };
    const double above = fields.number("mscale", 0, 0, most);
    const double below = fields.number("mscale_all_dim", 0, 0, most);
    rope.amplitude = fields.number(
        "attention_factor",
        above > 0 && below > 0 ? amplitude(above) / amplitude(below) : amplitude(1), least, most);
}

}  // namespace

Rope read_rope(const Yaml& map, const std::string& name, double base,
               std::optional<double> original_context) {
    if (map.kind != Yaml::Kind::map) {
        throw InputError(map.origin,
                         fmt::format("{}: expected a map with rope_type and factor, got {}", name,
                                     map.describe()));
    }
    Fields fields(map, name + ".");
    const bool has_old_key = fields.find("type") != nullptr && fields.find("rope_type") == nullptr;
    Rope rope{.base = fields.number("rope_theta", base, 1 + least, most),
              .scaling = static_cast<Rope::Scaling>(
                  fields.choice(has_old_key ? "type" : "rope_type", "default",
                                {"default", "linear", "llama3", "yarn"}))};
    if (fields.number("partial_rotary_factor", 1, 0, 1) != 1) {
        fields.fail("partial_rotary_factor", "turning only a part of each head is not modelled");
    }
    if (rope.scaling != Rope::Scaling::none) {
        const bool needs_context = rope.scaling != Rope::Scaling::linear;
        rope.factor = fields.number("factor", std::nullopt, 1, most);
        rope.original_context = fields.number("original_max_position_embeddings",
                                              needs_context ? original_context : 1, 1, most);
    }
    if (rope.scaling == Rope::Scaling::llama3) {
        read_llama3(fields, rope);
    } else if (rope.scaling == Rope::Scaling::yarn) {
        read_yarn(fields, rope);
    }
    if (const std::vector<Yaml::Entry> left = fields.unread(); !left.empty()) {
        fields.fail(left[0].key, "this field is not modelled for this rope_type");
    }
    return rope;
}

}  // namespace crosstile
