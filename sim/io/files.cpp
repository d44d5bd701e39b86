#include "sim/io/files.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <iconv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "sim/io/input_error.h"
#include "sim/io/input_list.h"
#include "sim/io/limits.h"
#include "sim/io/quantity_text.h"

namespace crosstile {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    std::string text(3 * bytes.size() + 1, '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t from_left = bytes.size();
    std::size_t to_left = text.size();
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    text.resize(text.size() - to_left);
    return from_left == 0 ? std::optional(text) : std::nullopt;
}

std::optional<std::string> decoded(const std::string& bytes) {
    const bool has_pair = bytes.size() >= 2;
    if (bytes.starts_with("\xFF\xFE") || (has_pair && bytes[0] != 0 && bytes[1] == 0)) {
        return to_utf8(bytes, "UTF-16LE");
    }
    if (bytes.starts_with("\xFE\xFF") || (has_pair && bytes[0] == 0 && bytes[1] != 0)) {
        return to_utf8(bytes, "UTF-16BE");
    }
    const auto text = to_utf8(bytes, "UTF-8");
    return text ? text : to_utf8(bytes, "WINDOWS-1252");
}

const char library_anchor = 0;

/// Installed, it is beside bin/ and lib/; in a build tree, it is the checkout above.
fs::path data_folder_above(const fs::path& binary) {
    std::error_code error;
    for (fs::path folder = binary.parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
        for (const fs::path& candidate : {folder / "share" / "crosstile", folder}) {
            if (fs::exists(candidate / "configs" / "base.yaml", error)) {
                return candidate;
            }
        }
    }
    return {};
}

template <typename Bytes>
void append_to(Bytes& bytes, const fs::path& file, std::size_t most_bytes) {
    InputList::note(file);
    std::error_code error;
    if (fs::is_directory(file, error)) {
        throw InputError({file.string()}, "expected a file, but this is a folder");
    }
    std::ifstream stream(file, std::ios::binary);
    if (!stream) {
        throw InputError({file.string()}, fmt::format("cannot read it: {}", std::strerror(errno)));
    }
    const std::uintmax_t size = fs::file_size(file, error);
    bool is_too_long = !error && size > most_bytes;
    const std::size_t before = bytes.size();
    bytes.reserve(before + (error || is_too_long ? 0 : size));
    std::array<char, 65536> block{};
    while (!is_too_long && (stream.read(block.data(), block.size()) || stream.gcount() > 0)) {
        bytes.insert(bytes.end(), block.data(), block.data() + stream.gcount());
        is_too_long = bytes.size() - before > most_bytes;
    }
    if (is_too_long) {
        throw InputError({file.string()},
                         "the file is larger than the limit of " +
                             format_quantity(static_cast<double>(most_bytes), Dimension::size, 4));
    }
}

}  // namespace

std::string read_file(const fs::path& file, std::size_t most_bytes) {
    std::string bytes;
    append_to(bytes, file, most_bytes);
    return bytes;
}

void append_file(const fs::path& file, std::size_t most_bytes, std::vector<std::uint8_t>& bytes) {
    append_to(bytes, file, most_bytes);
}

std::string read_text_file(const fs::path& file) {
    const auto raw = decoded(read_file(file, limits::text_file_bytes));
    if (!raw || raw->find('\0') != std::string::npos) {
        throw InputError({file.string()}, "expected a text file in UTF-8 or UTF-16");
    }
    std::string text;
    text.reserve(raw->size());
    for (std::size_t index = raw->starts_with("\xEF\xBB\xBF") ? 3 : 0; index < raw->size();
         ++index) {
        if ((*raw)[index] != '\r') {
            text += (*raw)[index];
        } else if (index + 1 == raw->size() || (*raw)[index + 1] != '\n') {
            text += '\n';
        }
    }
    return text;
}

fs::path data_folder() {
    // This code may be in a shared library that somebody else's program has loaded.
    static const fs::path found = [] {
        std::error_code error;
        Dl_info own{};
        const bool is_library = dladdr(&library_anchor, &own) != 0 && own.dli_fname != nullptr &&
                                fs::path(own.dli_fname).filename().string().starts_with("lib");
        return data_folder_above(
            fs::canonical(is_library ? own.dli_fname : "/proc/self/exe", error));
    }();
    return found;
}

fs::path find_input(const fs::path& path) {
    std::error_code error;
    if (path.is_absolute() || fs::exists(path, error)) {
        return path;
    }
    const fs::path shipped = data_folder() / path;
    return fs::exists(shipped, error) ? shipped : path;
}

}  // namespace crosstile
