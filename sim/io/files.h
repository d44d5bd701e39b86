#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace crosstile {

/// A whole file. Throws InputError if it is missing, unreadable or longer than `most_bytes`.
std::string read_file(const std::filesystem::path& file, std::size_t most_bytes);
/// The same, onto the end of `bytes`.
void append_file(const std::filesystem::path& file, std::size_t most_bytes,
                 std::vector<std::uint8_t>& bytes);

/// A text file as UTF-8 with "\n" line ends, whether it was saved as UTF-8, UTF-16 or Latin-1.
std::string read_text_file(const std::filesystem::path& file);

/// The folder with the shipped configs and workloads, found from the program's or the library's own
/// place.
std::filesystem::path data_folder();

/// `path` if it exists, or else the shipped file of that name if there is one.
std::filesystem::path find_input(const std::filesystem::path& path);

/// Writes under a temporary name, so that a failure leaves an earlier file whole.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path file);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    std::ostream& stream() { return stream_; }
    /// Throws if not everything could be written.
    void finish();
    void commit();

private:
    std::filesystem::path file_;
    std::filesystem::path temporary_;  ///< Empty for a device or a pipe, which cannot be replaced.
    int unnamed_ = -1;  ///< The descriptor of a file that gets the temporary name only at the end.
    std::ofstream stream_;
};

void write_file(const std::filesystem::path& file, std::string_view contents);

}  // namespace crosstile
