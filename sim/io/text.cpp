#include "sim/io/text.h"

#include <utf8.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace crosstile {

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::transform(lower.begin(), lower.end(), lower.begin(), [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    });
    return lower;
}

std::string_view trimmed(std::string_view text) {
    for (std::size_t before = text.size() + 1; before != text.size();) {
        before = text.size();
        for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u202f"}) {
            text.remove_prefix(text.starts_with(space) ? space.size() : 0);
            text.remove_suffix(text.ends_with(space) ? space.size() : 0);
        }
    }
    return text;
}

std::string bare_name(std::string_view name) {
    std::string bare = lower_case(trimmed(name));
    std::erase_if(bare, [](char letter) { return letter == '_' || letter == '-'; });
    return bare;
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos;
         end = text.find(separator)) {
        parts.emplace_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.emplace_back(text);
    return parts;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        text.append(&part == parts.data() ? std::string_view() : separator).append(part);
    }
    return text;
}

std::string printable(std::string_view text) {
    std::string clean;
    for (auto next = text.begin(); next != text.end();) {
        for (const auto broken = utf8::find_invalid(next, text.end()); next != broken;) {
            const auto letter = utf8::unchecked::next(next);
            const bool is_control = letter < 0x20 || (letter >= 0x7F && letter < 0xA0);
            utf8::unchecked::append(is_control ? U'?' : letter, std::back_inserter(clean));
        }
        if (next != text.end()) {
            clean += '?';
            ++next;
        }
    }
    return clean;
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 120;
    std::string shown = "\"";
    return shown.append(printable(text.substr(0, longest)))
        .append(text.size() > longest ? "...\"" : "\"");
}

std::optional<double> take_number(std::string_view& text) {
    const std::size_t plus = text.starts_with('+') && !text.starts_with("+-") ? 1 : 0;
    double value = 0.0;
    const auto [end, error] = std::from_chars(text.data() + plus, text.data() + text.size(), value);
    if (error != std::errc() || !std::isfinite(value)) {
        return std::nullopt;
    }
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return value;
}

std::optional<double> parse_number(std::string_view text) {
    text = trimmed(text);
    const auto value = take_number(text);
    return text.empty() ? value : std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
    const auto value = parse_number(text);
    if (!value || std::abs(*value) > 9e15 || *value != std::floor(*value)) {
        return std::nullopt;
    }
    return static_cast<std::int64_t>(*value);
}

std::optional<bool> parse_flag(std::string_view text) {
    const std::string word = lower_case(trimmed(text));
    if (word == "true" || word == "yes" || word == "on" || word == "1") {
        return true;
    }
    if (word == "false" || word == "no" || word == "off" || word == "0") {
        return false;
    }
    return std::nullopt;
}

std::string with_commas(std::int64_t count) {
    std::string text = std::to_string(count);
    const std::size_t first_digit = count < 0 ? 1 : 0;
    for (std::size_t end = text.size(); end > first_digit + 3; end -= 3) {
        text.insert(end - 3, 1, ',');
    }
    return text;
}

}  // namespace crosstile
