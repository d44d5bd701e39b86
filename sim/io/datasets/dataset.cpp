#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "sim/io/datasets/samples.h"
#include "sim/io/files.h"
#include "sim/io/input_list.h"
#include "sim/io/npy.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

using FilePath = std::filesystem::path;
using Names = std::vector<std::string>;

constexpr std::size_t largest_data_file = std::size_t{1} << 32U;

std::optional<FilePath> first_existing(const FilePath& folder, const Names& names) {
    const auto found = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
        return std::filesystem::exists(folder / name);
    });
    return found == names.end() ? std::nullopt : std::optional(folder / *found);
}

FilePath labels_beside(const FilePath& images, const Names& names) {
    const auto labels = first_existing(images.parent_path(), names);
    if (!labels) {
        throw InputError({(images.parent_path() / names[0]).string()},
                         "this file of labels is missing beside " + images.filename().string());
    }
    return *labels;
}

std::size_t size_or_zero(const FilePath& file) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    return error ? 0 : size;
}

Samples read_idx(const FilePath& file) {
    InputList::note(file);
    const Origin origin{file.string()};
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(file.c_str(), "rb"), gzclose);
    std::array<std::uint8_t, 4> word{};
    const auto read_word = [&] { return stream && gzread(stream.get(), word.data(), 4) == 4; };
    if (!read_word() || word[0] != 0 || word[1] != 0 || word[2] != 8 || word[3] < 1 ||
        word[3] > 4) {
        throw InputError(
            origin,
            "expected an IDX file of bytes, but its header is truncated or of another kind");
    }
    Shape shape(word[3]);
    double bytes = 1;
    for (std::int64_t& extent : shape) {
        extent = read_word()
                     ? ((std::int64_t{word[0]} * 256 + word[1]) * 256 + word[2]) * 256 + word[3]
                     : 0;
        bytes *= static_cast<double>(extent);
    }
    if (bytes < 1 || bytes > largest_data_file) {
        throw InputError(origin,
                         "the IDX header is truncated, or gives a size of zero or above 4 GiB");
    }
    Samples samples{origin.file, Shape(shape.begin() + 1, shape.end()), shape[0]};
    const auto expected = static_cast<std::size_t>(bytes);
    // A list that outgrows its room is copied, and takes twice the memory meanwhile. The room is
    // only touched as data comes, so that a false header cannot take the memory.
    constexpr std::size_t best_compression = 1032;
    samples.bytes.reserve(std::min(expected, size_or_zero(file) * best_compression));
    for (std::size_t held = 0; held < expected; held = samples.bytes.size()) {
        const std::size_t piece = std::min(expected - held, std::size_t{1} << 26U);
        samples.bytes.resize(held + piece);
        if (gzread(stream.get(), &samples.bytes[held], static_cast<unsigned>(piece)) !=
            static_cast<int>(piece)) {
            throw InputError(
                origin,
                fmt::format(
                    "the file is truncated or damaged: its header promises {} samples in {} bytes",
                    samples.count, expected));
        }
    }
    if (gzread(stream.get(), word.data(), 1) != 0) {
        throw InputError(
            origin,
            "the file is damaged: it fails its checksum, or is longer than its header says");
    }
    return samples;
}

std::optional<Split> find_idx(const FilePath& folder, SplitName name) {
    const auto spellings = [&](const char* kind, int axes) {
        Names names;
        for (const char* stem : {name == SplitName::test ? "t10k" : "train",
                                 name == SplitName::test ? "test" : "train"}) {
            for (const char* ending : {"-idx{}-ubyte.gz", "-idx{}-ubyte", ".idx{}-ubyte"}) {
                names.push_back(fmt::format("{}-{}", stem, kind) +
                                fmt::format(fmt::runtime(ending), axes));
            }
        }
        return names;
    };
    const auto images = first_existing(folder, spellings("images", 3));
    if (!images) {
        return std::nullopt;
    }
    Split split{{}, read_idx(labels_beside(*images, spellings("labels", 1)))};
    split.inputs.push_back(read_idx(*images));
    return split;
}

std::optional<Split> find_cifar(const FilePath& folder, SplitName name) {
    constexpr std::size_t image_bytes = std::size_t{3} * 32 * 32;
    const bool is_test = name == SplitName::test;
    const auto first = first_existing(folder, is_test ? Names{"test_batch.bin", "test.bin"}
                                                      : Names{"data_batch_1.bin", "train.bin"});
    if (!first) {
        return std::nullopt;
    }
    // CIFAR-100 has a coarse label ahead of the fine one.
    const std::size_t label_bytes =
        first->filename().string().find("batch") == std::string::npos ? 2 : 1;
    std::vector<FilePath> files{*first};
    for (int number = 2; !is_test && label_bytes == 1 && number <= 5; ++number) {
        if (const auto next = first_existing(folder, {fmt::format("data_batch_{}.bin", number)})) {
            files.push_back(*next);
        }
    }
    Split split{{{first->string(), {3, 32, 32}}}};
    Samples& images = split.inputs[0];
    Samples& labels = split.targets.emplace(Samples{first->string()});
    std::size_t room = 0;
    for (const FilePath& file : files) {
        room += std::min(size_or_zero(file), largest_data_file);
    }
    images.bytes.reserve(room);
    for (const FilePath& file : files) {
        // Each record's image moves up over the labels before it.
        const std::size_t held = images.bytes.size();
        append_file(file, largest_data_file, images.bytes);
        const std::size_t size = images.bytes.size() - held;
        if (size == 0 || size % (image_bytes + label_bytes) != 0) {
            throw InputError(
                {file.string()},
                fmt::format("the file is truncated: {} bytes are not whole records of {}", size,
                            image_bytes + label_bytes));
        }
        std::size_t end = held;
        for (std::size_t at = held + label_bytes; at < held + size;
             at += image_bytes + label_bytes) {
            labels.bytes.push_back(images.bytes[at - 1]);
            std::copy_n(images.bytes.data() + at, image_bytes, images.bytes.data() + end);
            end += image_bytes;
            labels.count = ++images.count;
        }
        images.bytes.resize(end);
    }
    return split;
}

std::optional<Split> find_npy(const FilePath& folder, SplitName name) {
    const auto spellings = [&](const Names& kinds) {
        const char* stem = name == SplitName::test ? "test" : "train";
        Names names;
        for (const std::string& kind : kinds) {
            names.insert(names.end(), {fmt::format("{}_{}.npy", stem, kind),
                                       fmt::format("{}_{}.npy", kind, stem),
                                       fmt::format("{}-{}.npy", stem, kind)});
        }
        return names;
    };
    const auto file = first_existing(folder, spellings({"x", "X", "images", "inputs", "data"}));
    if (!file) {
        return std::nullopt;
    }
    Split split{{}, read_samples(labels_beside(*file, spellings({"y", "Y", "labels", "targets"})))};
    // Further inputs are named as --output names further outputs.
    for (FilePath next = *file; std::filesystem::exists(next);
         next = FilePath(*file).replace_extension(fmt::format(".{}.npy", split.inputs.size()))) {
        split.inputs.push_back(read_samples(next));
    }
    return split;
}

}  // namespace

std::optional<Split> read_dataset(const FilePath& folder, SplitName name) {
    std::error_code error;
    if (!std::filesystem::is_directory(folder, error)) {
        throw InputError({folder.string()}, "--dataset: there is no such folder");
    }
    for (const auto find : {find_idx, find_cifar, find_npy}) {
        if (auto split = find(folder, name)) {
            split->count = split->inputs[0].count;
            for (Samples& inputs : split->inputs) {
                inputs.divisor = 255;
            }
            return split;
        }
    }
    return std::nullopt;
}

}  // namespace crosstile
