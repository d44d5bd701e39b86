#pragma once

#include <memory>
#include <mutex>

#include "sim/io/safetensors.h"
#include "sim/network/import/hugging_face_config.h"

namespace crosstile {

/// Those of any format beside a file named config.json. The first is the one to start from.
std::vector<std::filesystem::path> weight_files_beside(const std::filesystem::path& config_file);

/// The tensors beside that config that none of `parameters` takes. They hint at a config of another
/// model than the checkpoint's.
std::vector<std::string> unused_tensors(const std::filesystem::path& config_file,
                                        const std::vector<std::string>& parameters);

/// Finds a model's parameters in a checkpoint, under any of the names that checkpoints give them.
class HuggingFaceWeights {
public:
    HuggingFaceWeights(std::filesystem::path file, const DecoderConfig& config)
        : file_(std::move(file)), experts_(config.experts), is_tied_(config.ties_embeddings) {}

    /// Null if no weights lie beside that config. It opens no file.
    static std::shared_ptr<HuggingFaceWeights> beside(const std::filesystem::path& config_file,
                                                      const DecoderConfig& config);

    /// Throws an InputError that names the tensor or the file.
    std::vector<float> read(const std::string& name, const Shape& shape);

private:
    SafeTensors& tensors();
    std::optional<std::string> stored_name(const std::string& name);
    std::optional<std::vector<float>> read_fused_expert(const std::string& name,
                                                        const Shape& shape);
    std::vector<float> read_tied_table(const std::string& name, const Shape& shape);

    std::filesystem::path file_;
    std::int64_t experts_;
    bool is_tied_;
    std::mutex mutex_;
    std::unique_ptr<SafeTensors> tensors_;
};

}  // namespace crosstile
