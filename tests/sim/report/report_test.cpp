#include <boost/test/unit_test.hpp>

#include "sim/io/text.h"
#include "tests/support/simulate.h"

namespace crosstile::test {

BOOST_AUTO_TEST_CASE(the_table_fits_a_terminal_and_has_its_summary) {
    const ScratchFolder folder;
    const std::string file = folder.write(
        "net.yaml",
        "input: [64, 9, 9]\nlayers: [{type: conv2d, out_channels: 700, kernel: 3, name: " +
            std::string(90, 'n') + "}, {type: relu}]");
    for (const char* config : {"agad", "pcm_inference"}) {
        const std::string table = run_simulate(config, file).out;
        for (const std::string& line : split(table, '\n')) {
            BOOST_TEST(std::count_if(line.begin(), line.end(),
                                     [](char byte) { return (byte & 0xC0) != 0x80; }) <= 120,
                       line);
        }
        for (const char* part : {"Tile mat-vecs", "remaining digital MACs", "extra tiles", "TOPS/W",
                                 "TOPS/mm²", "Mean power", "Limited by", "assume.retry_rate"}) {
            BOOST_TEST(table.find(part) != std::string::npos, part);
        }
    }
}

BOOST_AUTO_TEST_CASE(columns_can_be_chosen) {
    BOOST_TEST(split(run_simulate("tiki_taka", "mlp",
                                  words_of("--columns tiles,matvecs,backward.matvecs --format csv"))
                         .out,
                     '\n')[3] == "fc2,1,128,64");
    check_refusal(run_simulate("ideal", "mlp", {"--columns", "tils"}), {"did you mean \"tiles\""});
    BOOST_TEST(run_simulate("ideal", "mlp", {"--list-columns"}).out.find("update.pulses\n") !=
               std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_layers_name_stays_text) {
    const ScratchFolder folder;
    const std::string file = folder.write(
        "net.yaml", "input: [4]\nlayers: [{name: \"=1+\\\"a\\\",\\e[0m\", type: relu}]");
    BOOST_TEST(split(run_simulate("ideal", file, {"--format", "csv"}).out, '\n')[1].starts_with(
        "\"'=1+\"\"a\"\","));
    BOOST_TEST(run_simulate("ideal", file).out.find('\033') == std::string::npos);
}

BOOST_AUTO_TEST_CASE(out_holds_every_report_and_a_failed_run_leaves_them_whole) {
    const ScratchFolder folder;
    const auto report = simulate("ideal", "mlp", {"--out", folder.path()});
    check_refusal(run_simulate("ideal", "mlp", {"--out", folder.path(), "buffer.local_size=1"}),
                  {"buffer.local_size"});
    BOOST_TEST(nlohmann::json::parse(contents_of(folder.path() / "report.json")) == report);
    BOOST_TEST(contents_of(folder.path() / "layers.csv") ==
               run_simulate("ideal", "mlp", {"--format", "csv"}).out);
    BOOST_TEST(contents_of(folder.path() / "report.txt") == run_simulate("ideal", "mlp").out);
}

BOOST_AUTO_TEST_CASE(the_log_has_a_line_for_each_transaction) {
    const ScratchFolder folder;
    const auto report = simulate("ttv2", "mlp", {"--log", folder.path() / "log"});
    const auto lines = split(contents_of(folder.path() / "log"), '\n');
    BOOST_TEST(static_cast<double>(lines.size() - 2) == total(report, "transactions"));
    double energy = total(report, "energy_by_component_j.static");
    for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
        energy += std::stod(split(lines[line], '\t')[8]);
    }
    BOOST_TEST(energy == total(report, "energy_j"), boost::test_tools::tolerance(1e-7));
}

BOOST_AUTO_TEST_CASE(bad_usage_is_refused) {
    check_refusal(run_simulate("ideal", "mlp", {"--bacth", "2"}), {"did you mean \"--batch\""});
    check_refusal(run_simulate("ideal", "mlp", {"--batch", "0"}), {"--batch"});
    check_refusal(run_simulate("ideal", "mlp", {"--set", "adc.bits"}), {"KEY=VALUE"});
    check_refusal(run_simulate("ideal", "missing.yaml"), {"missing.yaml"});
    check_refusal(run_simulate("workloads/mlp.yaml", "configs/ideal.yaml"),
                  {"the config comes first"});
    check_refusal(run_simulate("ideal", "resnet", {"--batch", "1e6", "--steps", "1e9"}), {"limit"});
}

}  // namespace crosstile::test
