#include "sim/cost/library/law.h"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// table(x, x1, y1, x2, y2, ...): a power law between neighbouring points, and beyond the ends.
double interpolate(const double* arguments, int count) {
    if (count < 5 || count % 2 == 0) {
        throw mu::ParserError("table expects a value and then at least two pairs");
    }
    for (int index = 1; index < count; ++index) {
        if (!(arguments[index] > 0) ||
            (index % 2 == 1 && index > 1 && arguments[index] <= arguments[index - 2])) {
            throw mu::ParserError("table expects pairs of positive numbers, in rising order");
        }
    }
    int left = 1;
    while (left + 4 < count && arguments[0] >= arguments[left + 2]) {
        left += 2;
    }
    const double* pair = arguments + left;
    return pair[1] * std::pow(arguments[0] / pair[0],
                              std::log(pair[3] / pair[1]) / std::log(pair[2] / pair[0]));
}

// Only functions whose meaning is plain: muparser's own have a random one, and a `log` whose base
// depends on the release.
void set_up(mu::Parser& parser, const std::string& text) {
    parser.ClearFun();
    parser.ClearConst();
    for (const auto& [name, function] :
         std::initializer_list<std::pair<const char*, double (*)(double)>>{
             {"ln", [](double x) { return std::log(x); }},
             {"log2", [](double x) { return std::log2(x); }},
             {"log10", [](double x) { return std::log10(x); }},
             {"exp", [](double x) { return std::exp(x); }},
             {"sqrt", [](double x) { return std::sqrt(x); }},
             {"abs", [](double x) { return std::abs(x); }},
             {"ceil", [](double x) { return std::ceil(x); }},
             {"floor", [](double x) { return std::floor(x); }}}) {
        parser.DefineFun(name, function);
    }
    parser.DefineFun(
        "min", +[](double a, double b) { return std::min(a, b); });
    parser.DefineFun(
        "max", +[](double a, double b) { return std::max(a, b); });
    parser.DefineFun("table", interpolate);
    parser.EnableOptimizer(false);
    parser.SetExpr(text);
}

bool has_assignment(std::string text) {
    for (const char* comparison : {"<=", ">=", "==", "!="}) {
        for (std::size_t at = 0; (at = text.find(comparison, at)) != std::string::npos;) {
            text.replace(at, 2, "<");
        }
    }
    return text.find('=') != std::string::npos;
}

}  // namespace

Law::Law(std::string text, Origin origin, std::string label)
    : text_(std::move(text)), origin_(std::move(origin)), label_(std::move(label)) {
    std::replace_if(
        text_.begin(), text_.end(), [](char letter) { return letter == '\n' || letter == '\t'; },
        ' ');
    text_ = trimmed(text_);
    if (text_.size() > limits::law_length) {
        refuse(fmt::format("longer than the limit of {} characters", limits::law_length));
    }
    if (has_assignment(text_) || std::any_of(text_.begin(), text_.end(), [](char letter) {
            return letter < ' ' || letter > '~' || letter == '"';
        })) {
        refuse("expected a formula of numbers, names, + - * / ^ and comparisons, got " +
               in_quotes(text_));
    }
    try {
        mu::Parser parser;
        set_up(parser, text_);
        for (const auto& used : parser.GetUsedVar()) {
            names_.insert(used.first);
        }
        if (parser.GetNumResults() != 1) {
            refuse("expected one formula with decimal points, got " + in_quotes(text_));
        }
    } catch (const mu::ParserError& error) {
        refuse(fmt::format("cannot read the formula {}: {}", in_quotes(text_),
                           printable(error.GetMsg())));
    }
}

void Law::refuse(const std::string& why) const { throw InputError(origin_, label_ + ": " + why); }

double Law::value(const Variables& variables) const {
    // Parsing is slow, and a run asks for the same few values hundreds of times.
    constexpr std::size_t most_known = 4096;
    thread_local std::map<std::pair<std::vector<double>, std::string>, double> known;
    std::pair<std::vector<double>, std::string> question{{}, text_};
    for (const std::string& name : names_) {
        question.first.push_back(variables.at(name));
    }
    const bool can_be_kept =
        std::ranges::none_of(question.first, [](double value) { return std::isnan(value); });
    if (const auto answer = can_be_kept ? known.find(question) : known.end();
        answer != known.end()) {
        return answer->second;
    }
    double result = 0.0;
    try {
        mu::Parser parser;
        set_up(parser, text_);
        for (const std::string& name : names_) {
            parser.DefineConst(name, variables.at(name));
        }
        result = parser.Eval();
    } catch (const mu::ParserError& error) {
        refuse(printable(error.GetMsg()));
    }
    if (!std::isfinite(result)) {
        refuse("the formula gives no finite number" +
               (names_.empty() ? "" : " at " + variables_text(variables, names_)));
    }
    if (known.size() == most_known) {
        known.clear();
    }
    if (can_be_kept) {
        known.emplace(std::move(question), result);
    }
    return result;
}

std::string variables_text(const Variables& variables, const std::set<std::string>& names) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : variables) {
        if (names.count(name) > 0) {
            parts.push_back(fmt::format("{} = {:.6g}", name, value));
        }
    }
    return joined(parts);
}

}  // namespace crosstile
