#pragma once

#include <functional>

#include "sim/io/npy.h"
#include "sim/io/output_folder.h"

namespace crosstile {

/// Any name becomes a plain file name, and two names never the same one.
std::string weight_file_name(const std::string& parameter);

/// Stages a network's parameters, with a record of them by which a later run knows what it may
/// remove.
class WeightWriter {
public:
    explicit WeightWriter(OutputFolder& folder) : folder_(folder) {}

    void add(const std::string& parameter, const FloatArray& array);
    /// Retires those files of the earlier run that nobody has changed since.
    void finish();

private:
    OutputFolder& folder_;
    std::set<std::string> names_;
    std::string record_;
};

/// Reads the file when it is called, and throws if another run has replaced it in between.
std::function<std::vector<float>()> weight_loader(const std::filesystem::path& file);

}  // namespace crosstile
