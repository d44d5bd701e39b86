#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "sim/io/files.h"
#include "sim/io/input_error.h"

namespace crosstile {
namespace {

std::string path_of_descriptor(int descriptor) {
    return fmt::format("/proc/self/fd/{}", descriptor);
}

[[noreturn]] void fail_to_write(const std::filesystem::path& file) {
    throw std::runtime_error(
        fmt::format("{}: cannot write it: {}", file.string(), std::strerror(errno)));
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path file) : file_(std::move(file)) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (!fs::exists(file_, error) || fs::is_regular_file(file_, error)) {
        constexpr int most_links = 40;
        for (int links = 0; links < most_links && fs::is_symlink(file_, error); ++links) {
            file_ = file_.parent_path() / fs::read_symlink(file_, error);
        }
        const fs::path folder = file_.has_parent_path() ? file_.parent_path() : ".";
        temporary_ = folder / fmt::format(".{:.200}.{}.tmp", file_.filename().string(), getpid());
        // A file without a name goes with the process, however that ends.
        unnamed_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    }
    if (unnamed_ >= 0) {
        stream_.open(path_of_descriptor(unnamed_), std::ios::binary);
        if (!stream_.is_open()) {
            close(std::exchange(unnamed_, -1));
        }
    }
    if (!stream_.is_open()) {
        stream_.open(temporary_.empty() ? file_ : temporary_, std::ios::binary);
    }
    if (!stream_) {
        throw InputError({file_.string()},
                         fmt::format("cannot write it: {}", std::strerror(errno)));
    }
}

OutputFile::~OutputFile() {
    if (unnamed_ >= 0) {
        close(unnamed_);
    }
    std::error_code ignored;
    if (!temporary_.empty()) {
        std::filesystem::remove(temporary_, ignored);
    }
}

void OutputFile::finish() {
    if (stream_.is_open()) {
        stream_.close();
    }
    if (!stream_) {
        fail_to_write(file_);
    }
}

void OutputFile::commit() {
    finish();
    if (unnamed_ >= 0) {
        unlink(temporary_.c_str());
        if (linkat(AT_FDCWD, path_of_descriptor(unnamed_).c_str(), AT_FDCWD, temporary_.c_str(),
                   AT_SYMLINK_FOLLOW) != 0) {
            // Some file systems have no links.
            std::filesystem::copy_file(path_of_descriptor(unnamed_), temporary_);
        }
    }
    if (!temporary_.empty()) {
        std::filesystem::rename(temporary_, file_);
    }
}

void write_file(const std::filesystem::path& file, std::string_view contents) {
    OutputFile output(file);
    output.stream() << contents;
    output.commit();
}

}  // namespace crosstile
