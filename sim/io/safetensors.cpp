#include "sim/io/safetensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "sim/io/files.h"
#include "sim/io/input_error.h"
#include "sim/io/input_list.h"
#include "sim/io/npy.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::uint64_t longest_header = 100'000'000;  // the format's own limit

template <typename Stored>
Stored stored_at(const char* bytes) {
    Stored value{};
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

float from_half(const char* bytes) { return half_to_float(stored_at<std::uint16_t>(bytes)); }

float from_brain_float(const char* bytes) {
    return std::bit_cast<float>(std::uint32_t{stored_at<std::uint16_t>(bytes)} << 16U);
}

float from_double(const char* bytes) {
    const auto value = stored_at<double>(bytes);
    return std::abs(value) <= std::numeric_limits<float>::max() ? static_cast<float>(value)
                                                                : HUGE_VALF;
}

struct FloatType {
    std::string_view name;
    std::size_t bytes;
    float (*decode)(const char* bytes);
};

constexpr std::array float_types{
    FloatType{"F16", 2, from_half}, FloatType{"BF16", 2, from_brain_float},
    FloatType{"F32", 4, stored_at<float>}, FloatType{"F64", 8, from_double}};

[[noreturn]] void refuse_tensor(const fs::path& file, const std::string& name,
                                const std::string& fault) {
    throw InputError({file.string()}, fmt::format("the tensor {} {}", in_quotes(name), fault));
}

/// Empty for text that is not a JSON object. What nests deeper than these files do is dropped.
std::optional<Json> parse_object(const std::string& text) {
    Json parsed = Json::parse(
        text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < 8; },
        false);
    if (!parsed.is_object()) {
        return std::nullopt;
    }
    return parsed;
}

std::optional<std::vector<std::int64_t>> counts_of(const Json& entry, const char* key) {
    if (!entry.contains(key) || !entry[key].is_array()) {
        return std::nullopt;
    }
    std::vector<std::int64_t> counts;
    for (const Json& item : entry[key]) {
        if (!item.is_number_unsigned() || item.get<std::uint64_t>() >= std::uint64_t{1} << 62U) {
            return std::nullopt;
        }
        counts.push_back(item.get<std::int64_t>());
    }
    return counts;
}

std::string header_text(const fs::path& file) {
    InputList::note(file);
    std::error_code error;
    const std::uintmax_t size = fs::file_size(file, error);
    std::ifstream stream(file, std::ios::binary);
    if (error || !stream) {
        throw InputError({file.string()},
                         "cannot read it: " + (error ? error.message() : std::strerror(errno)));
    }
    std::array<char, 8> start{};
    stream.read(start.data(), start.size());
    if (std::string_view(start.data(), start.size()) == "version ") {
        throw InputError({file.string()},
                         "this is a Git LFS pointer; fetch the file with `git lfs pull`");
    }
    const auto length = stored_at<std::uint64_t>(start.data());
    if (!stream || length > longest_header || length + start.size() > size) {
        throw InputError({file.string()},
                         "expected a safetensors file, but its header is damaged or cut short");
    }
    std::string text(length, '\0');
    stream.read(text.data(), static_cast<std::streamsize>(length));
    return text;
}

}  // namespace

SafeTensors::SafeTensors(const fs::path& file) : file_(file) {
    if (file.extension() == ".json") {
        read_index();
        return;
    }
    headers_[file] = read_header(file);
    for (const auto& entry : headers_[file]) {
        files_[entry.first] = file;
    }
}

void SafeTensors::read_index() {
    const std::optional<Json> index = parse_object(read_file(file_, longest_header));
    if (!index || !index->contains("weight_map") || !index->at("weight_map").is_object()) {
        throw InputError({file_.string()},
                         "expected JSON with a weight_map, which names each tensor's file");
    }
    for (const auto& item : index->at("weight_map").items()) {
        const fs::path shard = item.value().is_string() ? item.value().get<std::string>() : "";
        if (shard.empty() || shard.has_parent_path()) {
            refuse_tensor(file_, item.key(), "needs the name of a file in this folder");
        }
        files_[item.key()] = file_.parent_path() / shard;
    }
}

SafeTensors::Header SafeTensors::read_header(const fs::path& file) {
    const std::string text = header_text(file);
    const std::optional<Json> parsed = parse_object(text);
    if (!parsed) {
        throw InputError({file.string()}, "expected a safetensors file, but its header is damaged");
    }
    const std::uint64_t data = sizeof(std::uint64_t) + text.size();
    Header header;
    for (const auto& item : parsed->items()) {
        if (item.key() == "__metadata__") {
            continue;
        }
        const Json& entry = item.value();
        const auto shape = counts_of(entry, "shape");
        const auto offsets = counts_of(entry, "data_offsets");
        if (!shape || !offsets || offsets->size() != 2 || offsets->front() > offsets->back() ||
            !entry.contains("dtype") || !entry["dtype"].is_string()) {
            refuse_tensor(file, item.key(), "is damaged: expected dtype, shape and data_offsets");
        }
        header[item.key()] = {.type = entry["dtype"].get<std::string>(),
                              .shape = *shape,
                              .begin = data + static_cast<std::uint64_t>(offsets->front()),
                              .end = data + static_cast<std::uint64_t>(offsets->back())};
    }
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> by_place;
    for (const auto& [name, entry] : header) {
        if (entry.begin < entry.end &&
            !by_place.emplace(std::pair{entry.begin, entry.end}, name).second) {
            refuse_tensor(file, name, "is damaged: it overlaps another");
        }
    }
    std::uint64_t taken = data;
    for (const auto& [place, name] : by_place) {
        if (place.first < std::exchange(taken, place.second)) {
            refuse_tensor(file, name, "is damaged: it overlaps another");
        }
    }
    return header;
}

std::vector<std::string> SafeTensors::names() const {
    std::vector<std::string> all(files_.size());
    std::ranges::transform(files_, all.begin(), [](const auto& entry) { return entry.first; });
    return all;
}

const SafeTensors::Entry& SafeTensors::entry_of(const std::string& name) {
    if (!contains(name)) {
        refuse_tensor(file_, name, "is missing");
    }
    const fs::path& file = files_.at(name);
    if (!headers_.contains(file)) {
        std::error_code error;
        if (!fs::exists(file, error)) {
            refuse_tensor(file, name, "is in this file by the index, but the file is missing");
        }
        headers_.emplace(file, read_header(file));
    }
    const Header& header = headers_.at(file);
    if (!header.contains(name)) {
        refuse_tensor(file, name, "is missing, though the index says that it is here");
    }
    return header.at(name);
}

std::vector<float> SafeTensors::read(const std::string& name,
                                     const std::vector<std::int64_t>& shape, Range elements) {
    const Entry& entry = entry_of(name);
    const fs::path& file = files_.at(name);
    const auto* type = std::ranges::find(float_types, entry.type, &FloatType::name);
    if (type == float_types.end()) {
        refuse_tensor(
            file, name,
            fmt::format("has the type {}; expected F16, BF16, F32 or F64", in_quotes(entry.type)));
    }
    if (entry.shape != shape) {
        refuse_tensor(file, name,
                      fmt::format("has the shape {}, but the config needs {}", entry.shape, shape));
    }
    std::uint64_t needed = type->bytes;
    for (const std::int64_t size : shape) {
        needed *= static_cast<std::uint64_t>(size);
    }
    if (entry.end - entry.begin != needed) {
        refuse_tensor(file, name,
                      fmt::format("is damaged: it has {} bytes, but its shape needs {}",
                                  entry.end - entry.begin, needed));
    }
    std::error_code error;
    if (fs::file_size(file, error) < entry.end) {
        refuse_tensor(file, name, "is cut short: the file ends before it does");
    }
    std::ifstream stream(file, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(
        entry.begin + static_cast<std::uint64_t>(elements.begin) * type->bytes));
    std::vector<float> values(static_cast<std::size_t>(elements.size()));
    constexpr std::size_t at_once = 16384;
    std::vector<char> bytes(at_once * type->bytes);
    for (std::size_t first = 0; first < values.size(); first += at_once) {
        const std::size_t count = std::min(at_once, values.size() - first);
        if (!stream.read(bytes.data(), static_cast<std::streamsize>(count * type->bytes))) {
            refuse_tensor(file, name, "cannot be read");
        }
        for (std::size_t index = 0; index < count; ++index) {
            values[first + index] = type->decode(&bytes[index * type->bytes]);
        }
    }
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
        refuse_tensor(file, name, "is damaged: it holds a value that is not finite");
    }
    return values;
}

}  // namespace crosstile
