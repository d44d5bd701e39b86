#pragma once

#include <filesystem>

namespace crosstile {

/// Throws an InputError that names the format and the way to convert it, if the file or folder is
/// in a format that is known but not read.
void refuse_foreign_format(const std::filesystem::path& file);

}  // namespace crosstile
