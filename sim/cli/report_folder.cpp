#include "sim/cli/report_folder.h"

#include <iterator>
#include <map>

#include "sim/io/files.h"
#include "sim/io/text.h"
#include "sim/report/csv_report.h"
#include "sim/report/explanation.h"

namespace crosstile {
namespace {

using Files = std::map<std::string, std::string>;  // contents by name

/// Those that not every run has.
Files occasional_reports(const Json& report) {
    Files files;
    if (report.contains("explanations")) {
        files["explanation.txt"] = explanations_text(report);
    }
    for (const std::string series : {"curve", "drift", "passes"}) {
        if (report.contains(series)) {
            files[series + ".csv"] = csv_of(report[series]);
        }
    }
    return files;
}

std::string contents_of(const std::filesystem::path& file) {
    if (!std::filesystem::is_regular_file(file)) {
        return "";
    }
    std::ifstream stream(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
}

/// A file is the earlier run's if that run's report gives it again, byte for byte.
bool is_of_earlier_run(const std::filesystem::path& folder, const std::string& name) {
    try {
        const Files earlier = occasional_reports(Json::parse(contents_of(folder / "report.json")));
        return earlier.contains(name) && earlier.at(name) == contents_of(folder / name);
    } catch (const Json::exception&) {
        return false;
    }
}

}  // namespace

std::string explanations_text(const Json& report) {
    std::vector<std::string> texts;
    for (const Json& explanation : report["explanations"]) {
        texts.push_back(explanation_text(explanation));
    }
    return joined(texts, "\n");
}

std::vector<std::string> stage_reports(OutputFolder& folder, const Json& report,
                                       const TableOptions& table, const std::string& page) {
    Files files = occasional_reports(report);
    files.insert({{"report.json", json_text(report)},
                  {"report.txt", table_report(report, table)},
                  {"report.html", page},
                  {"layers.csv", csv_report(report)},
                  {"summary.csv", csv_of(Json::array({summary_record(report)}))}});
    for (const auto& [name, text] : files) {
        write_file(folder.stage(name), text);
    }
    std::vector<std::string> warnings;
    for (const char* name : {"explanation.txt", "curve.csv", "drift.csv", "passes.csv"}) {
        const std::filesystem::path file = folder.locked() / name;
        if (files.contains(name) || !std::filesystem::is_regular_file(file)) {
            continue;
        }
        if (is_of_earlier_run(folder.locked(), name)) {
            folder.retire(name);
        } else {
            warnings.push_back(file.string() + ": this file is not from this run, and stays");
        }
    }
    return warnings;
}

}  // namespace crosstile
