#include "sim/io/weight_folder.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include <array>
#include <cctype>

#include "sim/io/files.h"

namespace crosstile {
namespace {

constexpr const char* record_name = ".crosstile-weights";

/// Such as "fc.bias.npy 168 0a1b2c3d".
std::string record_line(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    std::array<char, 65536> block{};
    uLong checksum = 0;
    std::streamsize bytes = 0;
    for (; stream.read(block.data(), block.size()) || stream.gcount() > 0;
         bytes += stream.gcount()) {
        checksum = crc32(checksum, reinterpret_cast<const Bytef*>(block.data()),
                         static_cast<uInt>(stream.gcount()));
    }
    return fmt::format("{} {} {:08x}", file.filename().string(), bytes, checksum);
}

std::array<std::int64_t, 3> version_of(const std::filesystem::path& file) {
    struct stat status {};
    stat(file.c_str(), &status);
    return {static_cast<std::int64_t>(status.st_ino), status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec};
}

}  // namespace

std::string weight_file_name(const std::string& parameter) {
    std::string name;
    for (const unsigned char letter : parameter) {
        const bool is_plain = std::isalnum(letter) != 0 || letter == '_' || letter == '-' ||
                              (letter == '.' && !name.empty());
        name +=
            is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
    }
    return name + ".npy";
}

void WeightWriter::add(const std::string& parameter, const FloatArray& array) {
    const std::filesystem::path file = folder_.stage(weight_file_name(parameter));
    write_npy(file, array);
    names_.insert(file.filename());
    record_.append(record_line(file)).append("\n");
}

void WeightWriter::finish() {
    const std::filesystem::path& folder = folder_.locked();
    std::ifstream earlier(folder / record_name);
    for (std::string line; std::getline(earlier, line);) {
        const std::string name = line.substr(0, line.find(' '));
        std::error_code no_such_name;
        if (!names_.contains(name) &&
            std::filesystem::is_regular_file(folder / name, no_such_name) &&
            record_line(folder / name) == line) {
            folder_.retire(name);
        }
    }
    write_file(folder_.stage(record_name), record_);
}

std::function<std::vector<float>()> weight_loader(const std::filesystem::path& file) {
    return [file, version = version_of(file)] {
        std::vector<float> values = read_npy(file).values;
        if (version_of(file) != version) {
            throw std::runtime_error(file.string() +
                                     ": it was replaced while this run read the weights");
        }
        return values;
    };
}

}  // namespace crosstile
