#include "sim/io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>

#include "sim/io/files.h"
#include "sim/io/free_memory.h"
#include "sim/io/input_error.h"
#include "sim/io/input_list.h"
#include "sim/io/limits.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
    std::vector<std::int64_t> shape;
    std::size_t count = 1;
    bool is_big_endian = false;
    bool is_column_major = false;
    char kind = 'f';
    std::size_t width = 4;
};

/// The text between `open` and `close` that follows a key of the header's dictionary.
std::string header_field(const std::string& header, const std::string& key, char open,
                         const char* close) {
    const std::size_t at = header.find("'" + key + "'");
    const std::size_t begin = at == std::string::npos ? at : header.find(open, at + key.size() + 2);
    const std::size_t end =
        begin == std::string::npos ? begin : header.find_first_of(close, begin + 1);
    return end == std::string::npos ? "?" : header.substr(begin + 1, end - begin - 1);
}

NpyHeader read_header(std::ifstream& stream, const std::filesystem::path& file) {
    InputList::note(file);
    const Origin origin{file.string()};
    if (!stream) {
        throw InputError(origin, fmt::format("cannot read it: {}", std::strerror(errno)));
    }
    std::array<char, 8> start{};
    std::uint32_t length = 0;
    stream.read(start.data(), start.size());
    stream.read(reinterpret_cast<char*>(&length), start[6] == 1 ? 2 : 4);
    if (!stream || std::string_view(start.data(), 6) != npy_magic || length > 65536) {
        throw InputError(origin, "expected a NumPy .npy file");
    }
    std::string text(length, ' ');
    if (!stream.read(text.data(), length)) {
        throw InputError(origin, "the file is truncated in its header");
    }
    NpyHeader header;
    const std::string type = header_field(text, "descr", '\'', "'");
    constexpr std::string_view known = " f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1 ";
    if (type.size() != 3 || known.find(" " + type.substr(1) + " ") == std::string_view::npos) {
        throw InputError(origin,
                         "expected an array of real numbers, got the type " + in_quotes(type));
    }
    header.is_big_endian = type[0] == '>';
    header.kind = type[1];
    header.width = static_cast<std::size_t>(type[2] - '0');
    header.is_column_major = trimmed(header_field(text, "fortran_order", ':', ",}")) == "True";
    double count = 1.0;
    for (const std::string& part : split(header_field(text, "shape", '(', ")"), ',')) {
        if (trimmed(part).empty()) {
            continue;
        }
        const std::int64_t extent = parse_integer(part).value_or(-1);
        count *= static_cast<double>(extent);
        if (extent < 0 || count > static_cast<double>(limits::elements)) {
            throw InputError(origin, "the shape in the header is not valid, or is too large");
        }
        header.shape.push_back(extent);
    }
    header.count = static_cast<std::size_t>(count);
    std::error_code error;
    const std::uintmax_t held =
        std::filesystem::file_size(file, error) - static_cast<std::uintmax_t>(stream.tellg());
    if (error || held < header.count * header.width) {
        throw InputError(origin,
                         fmt::format("the file is truncated: expected {} bytes of data, got {}",
                                     header.count * header.width, error ? 0 : held));
    }
    return header;
}

float npy_element(const char* bytes, const NpyHeader& header) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, header.width);
    const std::size_t unused = 64 - 8 * header.width;
    if (header.is_big_endian) {
        bits = __builtin_bswap64(bits) >> unused;
    }
    if (header.kind == 'i') {
        return static_cast<float>(static_cast<std::int64_t>(bits << unused) >> unused);
    }
    if (header.kind != 'f') {
        return static_cast<float>(bits);
    }
    if (header.width == 2) {
        return half_to_float(static_cast<std::uint16_t>(bits));
    }
    return header.width == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                             : static_cast<float>(std::bit_cast<double>(bits));
}

bool are_all_finite(const std::vector<float>& values) {
    const float* data = values.data();
    std::uint32_t carries = 0;  // only an exponent of all ones carries into the sign
#pragma omp simd reduction(| : carries)
    for (std::size_t index = 0; index < values.size(); ++index) {
        carries |= (std::bit_cast<std::uint32_t>(data[index]) & 0x7F800000U) + 0x00800000U;
    }
    return carries >> 31U == 0;
}

/// Faults on small pages take longer than reading a large array does.
void prefer_huge_pages(std::vector<float>& values) {
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    void* begin = values.data();
    std::size_t bytes = values.capacity() * sizeof(float);
    if (std::align(huge_page, huge_page, begin, bytes) != nullptr) {
        madvise(begin, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // only a hint
    }
}

std::size_t column_major_index(std::size_t index, const std::vector<std::int64_t>& shape) {
    std::size_t position = 0;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const auto extent = static_cast<std::size_t>(shape[axis]);
        position = position * extent + index % extent;
        index /= extent;
    }
    return position;
}

void require_room(std::size_t bytes, const std::filesystem::path& file) {
    if (bytes > (1U << 24U)) {  // asking takes longer than reading a small array
        require_memory({static_cast<double>(bytes)}, {file.string()}, "reading this array");
    }
}

void read_piece(std::ifstream& stream, char* to, std::size_t bytes,
                const std::filesystem::path& file) {
    if (!stream.read(to, static_cast<std::streamsize>(bytes))) {
        throw InputError({file.string()}, "the file is truncated, or cannot be read to its end");
    }
}

}  // namespace

float half_to_float(std::uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    float size = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024),
                            std::max(exponent, 1) - 25);
    if (exponent == 31) {
        size = fraction == 0 ? std::numeric_limits<float>::infinity() : NAN;
    }
    return bits >= 0x8000 ? -size : size;
}

std::vector<std::int64_t> read_npy_shape(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    return read_header(stream, file).shape;
}

FloatArray read_npy(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    const NpyHeader header = read_header(stream, file);
    FloatArray array{header.shape, {}};
    require_room(header.count * sizeof(float), file);
    array.values.reserve(header.count);
    prefer_huge_pages(array.values);
    const bool is_native = header.kind == 'f' && header.width == 4 && !header.is_big_endian;
    std::vector<float> piece(std::min<std::size_t>(header.count, 32768));
    std::string bytes(is_native ? 0 : piece.size() * header.width, '\0');
    bool are_finite = true;
    while (array.values.size() < header.count) {
        piece.resize(std::min(piece.size(), header.count - array.values.size()));
        read_piece(stream, is_native ? reinterpret_cast<char*>(piece.data()) : bytes.data(),
                   piece.size() * header.width, file);
        for (std::size_t index = 0; !is_native && index < piece.size(); ++index) {
            piece[index] = npy_element(&bytes[index * header.width], header);
        }
        are_finite = are_finite && are_all_finite(piece);
        array.values.insert(array.values.end(), piece.begin(), piece.end());
    }
    if (header.is_column_major) {
        const std::vector<float> stored = array.values;
        for (std::size_t index = 0; index < header.count; ++index) {
            array.values[index] = stored[column_major_index(index, header.shape)];
        }
    }
    for (std::size_t index = 0; !are_finite && index < header.count; ++index) {
        if (!std::isfinite(array.values[index])) {
            throw InputError({file.string()},
                             fmt::format("element {} is {}; expected finite numbers", index,
                                         std::isnan(array.values[index]) ? "NaN" : "infinite"));
        }
    }
    return array;
}

std::optional<ByteArray> read_npy_bytes(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    const NpyHeader header = read_header(stream, file);
    if (header.kind != 'u' || header.width != 1) {
        return std::nullopt;
    }
    require_room(header.count, file);
    ByteArray array{header.shape, std::vector<std::uint8_t>(header.count)};
    if (!header.is_column_major) {
        read_piece(stream, reinterpret_cast<char*>(array.bytes.data()), header.count, file);
        return array;
    }
    // The stored order is the row-major order of the transposed array.
    const std::vector<std::int64_t> transposed(header.shape.rbegin(), header.shape.rend());
    std::string piece;
    for (std::size_t first = 0; first < header.count; first += piece.size()) {
        piece.resize(std::min<std::size_t>(header.count - first, 65536));
        read_piece(stream, piece.data(), piece.size(), file);
        for (std::size_t index = 0; index < piece.size(); ++index) {
            array.bytes[column_major_index(first + index, transposed)] =
                static_cast<std::uint8_t>(piece[index]);
        }
    }
    return array;
}

void write_npy(const std::filesystem::path& file, const FloatArray& array) {
    std::string header =
        fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                    fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
    header.append(63 - (header.size() + 10) % 64, ' ').append("\n");
    OutputFile output(file);
    output.stream() << npy_magic << '\1' << '\0' << static_cast<char>(header.size() % 256)
                    << static_cast<char>(header.size() / 256) << header;
    output.stream().write(reinterpret_cast<const char*>(array.values.data()),
                          static_cast<std::streamsize>(array.values.size() * sizeof(float)));
    output.commit();
}

}  // namespace crosstile
