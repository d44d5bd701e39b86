#include "sim/config/config.h"

#include <boost/test/unit_test.hpp>

#include "sim/config/resolved_keys.h"
#include "tests/support/simulate.h"

namespace crosstile::test {
namespace {

Config config_of(const std::string& text, const Words& overrides = {}) {
    const ScratchFolder folder;
    return load_config(folder.write("chip.yaml", text), overrides);
}

void check_config_refused(const std::string& text, const Words& parts, const Words& options = {}) {
    const ScratchFolder folder;
    check_refusal(run_simulate(folder.write("chip.yaml", text), "mlp", options), parts);
}

}  // namespace

BOOST_AUTO_TEST_CASE(quantities_take_units) {
    for (const char* text :
         {"80 ns", "80ns", "8e-8", "0.08 us", "0.08 µs", "0.08 μs", "80 NS", "+80000 ps"}) {
        BOOST_TEST(parse_quantity(text, Dimension::time).value_or(0) == 80e-9, text);
    }
    BOOST_TEST(parse_quantity("32 GB/s", Dimension::bandwidth).value_or(0) == 32e9);
    BOOST_TEST(parse_quantity("2 GiB", Dimension::size).value_or(0) == 2147483648.0);
    BOOST_TEST(parse_quantity("3 µm²", Dimension::area).value_or(0) == 3e-12);
    for (const char* text : {"8 pJ", "fast", "nan", "inf", "1e999", "1,5 ns", "3 Ms", ""}) {
        BOOST_TEST(!parse_quantity(text, Dimension::time), text);
    }
    BOOST_TEST(!parse_quantity("32 Gb/s", Dimension::bandwidth));
    BOOST_TEST(format_quantity(999.7e-9, Dimension::time) == "1.00 µs");
}

BOOST_AUTO_TEST_CASE(a_file_overrides_its_base_and_set_overrides_both) {
    const Config config =
        config_of("extends: ttv2.yaml\nadc: {count: 8, bits: 5}\ndevice.w_max: 2", {"ADC.bits=6"});
    BOOST_TEST(config.hardware.adc.count == 8);
    BOOST_TEST(config.analog.backward.out_res == 1.0 / 62);
    BOOST_TEST(config.analog.update.desired_bl == 100);
    BOOST_TEST(config.analog.optimizer.fast_device.w_max == 2);
    BOOST_TEST(config.analog.optimizer.fast_device.dw_min == 0.002);
}

BOOST_AUTO_TEST_CASE(a_resolution_overrides_bits_until_bits_are_set_again) {
    BOOST_TEST(config_of("adc.bits: 6", {"forward.out_res=64"}).analog.forward.out_res == 64);
    BOOST_TEST(config_of("forward.out_res: 64", {"adc.bits=4"}).analog.forward.out_res == 1.0 / 14);
    for (const auto& [res, bits] :
         {std::pair{"126", 7}, {"1/126", 7}, {"0.00794", 7}, {"127", 8}, {"2", 2}, {"-1", 5}}) {
        BOOST_TEST(config_of("dac.bits: 5", {std::string("forward.inp_res=") + res})
                           .analog.forward.inp_bits == bits,
                   res);
    }
}

BOOST_AUTO_TEST_CASE(a_later_kind_drops_a_preset_and_the_fast_array_may_differ) {
    const Config config = config_of(
        "device.preset: ecram", {"device.kind=ExpStep", "optimizer.fast_device.preset=capacitor"});
    BOOST_TEST(config.analog.device.dw_min == 0.001);
    BOOST_TEST(config.analog.device.gamma_up == 12.44625);
    BOOST_TEST(config.analog.optimizer.fast_device.dw_min == 0.005);
}

BOOST_AUTO_TEST_CASE(a_file_as_editors_save_it_reads_as_the_clean_one) {
    const auto clean = resolved_keys(config_of("adc:\n  conversion_time: 2 us\n"));
    std::string utf16 = "\xFF\xFE";
    for (const char letter : std::string("adc:\r\n  conversion_time: 2 \xB5s\r\n")) {
        utf16.append({letter, '\0'});
    }
    for (const std::string& text :
         {std::string("\xEF\xBB\xBF"
                      "adc:\r\n  conversion_time: 2 µs\r\n"),
          utf16, std::string("---\nADC:\r  Conversion_Time: '2 \xB5s'  # slow\r\r...\n")}) {
        BOOST_TEST((resolved_keys(config_of(text)) == clean));
    }
}

BOOST_AUTO_TEST_CASE(bad_configs_are_refused_with_their_place_and_cause) {
    check_config_refused("adc:\n  bitz: 6",
                         {"chip.yaml:2", "adc.bitz", "did you mean \"adc.bits\""});
    check_config_refused("\nadc.conversion_time: 8 pJ",
                         {"chip.yaml:2", "expected a time from 1 ps to 1 s", "8 pJ"});
    check_config_refused("adc: {bits: 1}", {"adc.bits", "from 2 to 24"});
    check_config_refused("tile.rows: 1.5", {"whole number"});
    check_config_refused("optimizer.kind: tiki_toka", {"did you mean \"tiki_taka\""});
    check_config_refused("adc:\n  bits: 6\n  bits: 7", {"chip.yaml:3", "duplicate", "line 2"});
    check_config_refused("adc: {bits: 6}\nadc.bits: 6", {"duplicate"});
    check_config_refused("tile.rows: 64\nmapping.max_input_size: 128", {"disagrees", "tile.rows"});
    check_config_refused("adc.bits: 6\nforward.out_res: 510", {"disagrees", "adc.bits"});
    check_config_refused("forward.r_series: 2", {"forward.r_series", "not modelled"});
    check_config_refused("extends: chip.yaml", {"cycle"});
    check_config_refused("extends: none.yaml", {"chip.yaml:1", "none.yaml"});
    check_config_refused("version: 2", {"version"});
    check_config_refused("adc: [", {"not valid YAML"});
    check_config_refused(std::string(100'000, '['), {"nested deeper"});
    check_config_refused("extends: tiki_taka.yaml\nchip.tiles: 6",
                         {"chip.yaml:2", "chip.tiles", "needs 8 tiles"});
    check_config_refused("extends: ttv2.yaml\nmapping.weight_slices: 2",
                         {"mapping.weight_slices", "training"});
    check_config_refused("extends: ttv2.yaml\nchip.tiles: 64\nmapping.replication: auto",
                         {"mapping.replication", "training"});
    check_config_refused("mapping.replication: auto", {"chip.tiles"});
    check_config_refused("dram.size: 1 KiB", {"dram.size", "fc3"});
    check_config_refused("version: 1", {"optimizer.kind"}, {"--task", "training"});
}

BOOST_AUTO_TEST_CASE(aliases_cannot_blow_a_file_up) {
    std::string text = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
    for (char level = '1'; level <= '9'; ++level) {
        const std::string below = std::string("*a") + static_cast<char>(level - 1) + ", ";
        text += std::string("a") + level + ": &a" + level + " [";
        for (int copy = 0; copy < 8; ++copy) {
            text += below;
        }
        text += "]\n";
    }
    check_config_refused(text, {"aliases expanded"});
}

BOOST_AUTO_TEST_CASE(a_key_without_effect_warns_and_a_shipped_config_does_not) {
    BOOST_TEST(run_simulate("tiki_taka", "mlp").error == "");
    const Outcome outcome = run_simulate("analog_sgd", "mlp", {"optimizer.gamma=1"});
    BOOST_TEST(outcome.status == 0);
    BOOST_TEST(outcome.error.find("optimizer.gamma: no effect") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_table_that_is_passed_on_shows_only_its_new_config) {
    const Config first = config_of("adc: {bits: 7}\n");
    Config second = first;
    second.hardware.adc.bits = 5;
    const auto bits = [](const ResolvedKeys& keys) {
        return keys.table().find("adc.bits")->text();
    };
    {
        const ResolvedKeys outer(first);
        BOOST_TEST(bits(ResolvedKeys(second)) == "5");
        BOOST_TEST(bits(outer) == "7");
    }
    ResolvedKeys(first).config().hardware.adc.bits = 3;
    BOOST_TEST(bits(ResolvedKeys(second)) == "5");
    BOOST_TEST(bits(ResolvedKeys(first)) == "7");
}

BOOST_AUTO_TEST_CASE(the_base_configs_give_each_cost_a_source) {
    Config defaults;
    const KeyTable table(defaults);
    const Config released = load_config(source_file("configs/0.1/base.yaml"), {});
    const ResolvedKeys resolved(released);
    const Config base = load_config(source_file("configs/base.yaml"), {});
    for (const Key& key : table.keys()) {
        if (key.source.empty()) {
            continue;
        }
        if (key.name.starts_with("power.")) {
            BOOST_TEST(base.origins.contains(key.name), key.name);
        } else if (key.name.starts_with("systolic.") || key.name.starts_with("digital_imc.")) {
            const std::string kind = key.name.substr(0, key.name.find('.'));
            BOOST_TEST(base.origins.contains(kind + ".part"), key.name);
        } else {
            BOOST_TEST(released.origins.contains(key.name), key.name);
            BOOST_TEST((resolved.table().find(key.name)->value() == key.value()), key.name);
        }
    }
}

BOOST_AUTO_TEST_CASE(the_manual_of_keys_is_current) {
    BOOST_TEST((contents_of(source_file("docs/config-keys.md")) == key_reference()),
               "run: build/simulate --list-keys > docs/config-keys.md");
}

}  // namespace crosstile::test
