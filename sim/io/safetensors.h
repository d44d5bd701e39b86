#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/base/arithmetic.h"

namespace crosstile {

/// The tensors of a safetensors file, or of the shards that an index (.json) names. A shard is
/// opened, and a tensor read, only when it is asked for. Every fault is an InputError.
class SafeTensors {
public:
    explicit SafeTensors(const std::filesystem::path& file);

    [[nodiscard]] bool contains(const std::string& name) const { return files_.contains(name); }
    [[nodiscard]] std::vector<std::string> names() const;
    /// Some elements of a tensor of F16, BF16, F32 or F64, which must have that shape.
    std::vector<float> read(const std::string& name, const std::vector<std::int64_t>& shape,
                            Range elements);

private:
    struct Entry {
        std::string type;
        std::vector<std::int64_t> shape;
        std::uint64_t begin = 0;  ///< In bytes from the start of the file, as `end` is.
        std::uint64_t end = 0;
    };
    using Header = std::map<std::string, Entry>;

    static Header read_header(const std::filesystem::path& file);
    void read_index();
    const Entry& entry_of(const std::string& name);

    std::filesystem::path file_;
    std::map<std::string, std::filesystem::path> files_;  ///< By tensor.
    std::map<std::filesystem::path, Header> headers_;
};

}  // namespace crosstile
