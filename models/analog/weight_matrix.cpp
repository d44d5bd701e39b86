#include "models/analog/weight_matrix.h"

#include <sys/mman.h>

#include <new>

namespace crosstile {

void* allocate_lines(std::size_t bytes) {
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    const std::size_t alignment = bytes >= huge_page ? huge_page : 64;
    const std::size_t size = (bytes + alignment - 1) / alignment * alignment;
    void* memory = std::aligned_alloc(alignment, size);
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    if (alignment == huge_page) {
        madvise(memory, size, MADV_HUGEPAGE);  // only a hint
    }
    return memory;
}

}  // namespace crosstile
