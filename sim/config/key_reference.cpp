#include <fmt/format.h>

#include <algorithm>

#include "sim/config/key_text.h"
#include "sim/config/layer_controls.h"

// The page that --list-keys prints.

namespace crosstile {
namespace {

constexpr const char* page_introduction = R"(# Config keys

Look up here what a key means, which values it takes and where its default comes from.
[config.md](config.md) explains config files. `simulate --list-keys` prints this page.

```sh
build/simulate configs/pcm_inference.yaml workloads/mlp.yaml --set adc.bits=6 --set "noc.bandwidth=32 GB/s"
```

- **Defaults** are those of an empty config. The shipped configs extend `configs/base.yaml`, the
  [default chip](default-chip.md), which changes some of them and takes most costs from library parts.
  The field `config` of a JSON report has the values that a run used.
- **Units.** The column gives the unit of a bare number. A physical quantity may carry its own, as in
  `80 ns`. *Weight*, *input* and *output* are aihwkit's normalised units: those of `device.w_max`,
  `forward.inp_bound` and `forward.out_bound`. A *share* runs from 0 to 1.
- ***Needs*** lists the conditions under which a key has an effect. A run warns if you set it without them.

These groups repeat the keys of another:

| group | has the keys of | with these defaults |
|---|---|---|
| `backward.*` | `forward.*` | the same, but no bound management |
| `optimizer.transfer_forward.*` | `forward.*` | the same, but no noise or bound management |
| `optimizer.transfer_update.*` | `update.*` | the same, unless `optimizer.kind` has its own |
| `optimizer.fast_device.*` | `device.*` | the values of `device.*` |
)";

constexpr const char* key_table_head =
    "| key | default | values | unit | meaning | origin of the default |\n"
    "|---|---|---|---|---|---|\n";

constexpr const char* layer_introduction = R"(
## mapping.layers

These keys set one layer apart. NAME is a layer's name as the report gives it, and `*` in it stands for any
text. A later entry overrides an earlier one.

)";

constexpr const char* file_entries = R"(
## Other entries of a config file

| entry | holds |
|---|---|
| version | the format of the file, 1 |
| extends | the [config that this one overrides](config.md) |
| assumptions | sentences that every report repeats |
| parts, library | [parts of your own](library.md), or files of them |
| tile_types | further [types of tile](digital.md#mixed-chips), each with a name, a `count` and any of a tile's keys |
)";

bool repeats_another_group(const std::string& name) {
    return name != "backward.mask_saturated" &&
           (name.starts_with("backward.") || name.starts_with("optimizer.transfer_forward.") ||
            name.starts_with("optimizer.transfer_update.") ||
            name.starts_with("optimizer.fast_device."));
}

std::vector<std::string> conditions_of(const Key& key) {
    std::vector<std::string> texts(key.needs.size());
    std::ranges::transform(key.needs, texts.begin(), &Need::text);
    return texts;
}

/// What all keys of a section need is said once, above its table.
std::string section_text(const std::string& name, const std::vector<const Key*>& keys) {
    std::vector<std::string> shared = conditions_of(*keys[0]);
    for (const Key* key : keys) {
        std::erase_if(shared, [&](const std::string& text) {
            return std::ranges::count(key->needs, text, &Need::text) == 0;
        });
    }
    std::string text = fmt::format("\n## {}\n\n", name);
    text += shared.empty() ? "" : "*Every key here needs " + joined(shared, "; ") + ".*\n\n";
    text += key_table_head;
    for (const Key* key : keys) {
        std::vector<std::string> own = conditions_of(*key);
        std::erase_if(own, [&](const auto& need) { return std::ranges::count(shared, need) > 0; });
        text += fmt::format(
            "| `{}` | {} | {} | {} | {}{} | {} |\n", key->name, key->text(), key->expected(),
            unit_of(*key), split_description(key->description).meaning,
            own.empty() ? "" : " *Needs " + joined(own, "; ") + ".*", origin_of_default(*key));
    }
    return text;
}

std::string layer_section(const KeyTable& table) {
    std::string text = std::string(layer_introduction) + key_table_head;
    const auto add = [&](const std::string& field, const std::string& usual,
                         const std::string& values, const KeyText& about) {
        text += fmt::format("| `mapping.layers.NAME.{}` | {} | {} | {} | {} | {} |\n", field, usual,
                            values, about.unit, about.meaning,
                            usual.starts_with('`') ? "that key" : "the workload");
    };
    const auto add_own_value = [&](const std::string& field, const std::string& key,
                                   const std::string& values) {
        add(field, "`" + key + "`", values,
            {"This layer's own value of `" + key + "`.", unit_of(*table.find(key))});
    };
    add("placement", "analog", "analog or digital",
        {"Whether the layer's weights are on tiles or on the digital cores.", ""});
    add("tile", "default", "default, or a name in `tile_types`",
        {"The type of tile that holds the layer's weights.", ""});
    add_own_value("adc_bits", "adc.bits", "a whole number, 2 to 24");
    add_own_value("dac_bits", "dac.bits", "a whole number, 2 to 24");
    for (const LayerControl& control : all_layer_controls()) {
        const std::string numbers = fmt::format("a number, {:g} to 1e+09", control.lowest);
        if (control.description == nullptr) {
            add_own_value(control.field, control.key, numbers);
        } else {
            const bool is_flag = control.field == "frozen";
            add(control.field, is_flag ? "false" : "0", is_flag ? "true or false" : numbers,
                split_description(control.description));
        }
    }
    return text;
}

}  // namespace

std::string key_reference(const Registry* registry) {
    Config defaults = blank_config(shared_registry(registry));
    const KeyTable table(defaults);
    std::map<std::string, std::vector<const Key*>> keys;
    std::vector<std::string> sections;
    std::string unmodelled;
    for (const Key& key : table.keys()) {
        if (repeats_another_group(key.name)) {
            continue;
        }
        if (!key.is_modelled) {
            unmodelled += fmt::format("- `{}`: {}\n", key.name, key.text());
            continue;
        }
        const std::string section = key.name.substr(0, key.name.rfind('.'));
        if (!keys.contains(section)) {
            sections.push_back(section);
        }
        keys[section].push_back(&key);
    }
    std::string page = page_introduction;
    for (const std::string& section : sections) {
        page += section_text(section, keys[section]);
        page += section == "mapping" ? layer_section(table) : "";
    }
    return page + file_entries +
           "\n## Not modelled\n\nThese keys of aihwkit are accepted only at the value shown.\n\n" +
           unmodelled;
}

}  // namespace crosstile
