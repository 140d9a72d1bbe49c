#pragma once

#include <cstdint>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace phasecast {

/// An uninitialised array for scattered access. Large ones ask for huge pages, as NumPy's do.
template <class T>
std::unique_ptr<T[]> large_array(std::size_t count) {
    std::unique_ptr<T[]> array(new T[count]);
#ifdef MADV_HUGEPAGE
    constexpr std::uintptr_t huge_page = 2 << 20;
    const auto first = reinterpret_cast<std::uintptr_t>(array.get()), last = first + count * sizeof(T);
    const std::uintptr_t aligned = (first + huge_page - 1) / huge_page * huge_page;
    if (aligned + huge_page <= last) madvise(reinterpret_cast<void*>(aligned), last - aligned, MADV_HUGEPAGE);
#endif
    return array;
}

}  // namespace phasecast
