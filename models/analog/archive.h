#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

namespace crosstile {

/// Saves or restores state. A class lists its fields once, and the archive decides the direction.
class Archive {
public:
    virtual ~Archive() = default;

    template <typename... Fields>
    void operator()(Fields&... fields) {
        (field(fields), ...);
    }

protected:
    virtual void bytes(void* data, std::size_t size) = 0;
    /// Passes a list's length; a reader checks it against what is left, and returns the stored one.
    virtual std::size_t length(std::size_t count, std::size_t element_size) = 0;

private:
    template <typename Plain>
    void field(Plain& value) {
        static_assert(std::is_trivially_copyable_v<Plain>);
        bytes(&value, sizeof(Plain));
    }
    template <typename Plain, typename Allocator>
    void field(std::vector<Plain, Allocator>& values) {
        static_assert(std::is_trivially_copyable_v<Plain>);
        values.resize(length(values.size(), sizeof(Plain)));
        if (!values.empty()) {
            bytes(values.data(), values.size() * sizeof(Plain));
        }
    }
};

}  // namespace crosstile
