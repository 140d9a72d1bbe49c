// The little that these tests need. Their main job is to take every kernel through the sanitizers.
#pragma once

#include <cstdlib>
#include <iostream>
#include <source_location>

#include "phasecast/core.hpp"

using namespace phasecast;

constexpr Simd every_simd[] = {Simd::baseline, Simd::avx2, Simd::avx512};

inline void check(bool condition, std::source_location place = std::source_location::current()) {
    if (condition) return;
    std::cerr << place.file_name() << ':' << place.line() << ": check failed\n";
    std::exit(1);
}

template <class Error, class Work>
bool throws(Work work) {
    try {
        work();
    } catch (const Error&) {
        return true;
    }
    return false;
}
