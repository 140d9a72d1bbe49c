#include <algorithm>
#include <cstdlib>
#include <string>
#include <xsimd/xsimd.hpp>

#include "phasecast/core.hpp"

namespace phasecast {

namespace {

Simd widest_of_processor() {
    const auto processor = xsimd::available_architectures();
    if (processor.avx512bw && processor.avx512dq) return Simd::avx512;
    return processor.fma3_avx2 ? Simd::avx2 : Simd::baseline;
}

Simd widest_allowed() {
    const char* given = std::getenv("PHASECAST_SIMD");
    const std::string name = given ? given : "";
    if (name.empty() || name == "avx512") return Simd::avx512;
    if (name == "avx2") return Simd::avx2;
    if (name == "baseline") return Simd::baseline;
    throw InputError("PHASECAST_SIMD must be baseline, avx2 or avx512, not '" + name + "'.");
}

}  // namespace

Simd available_simd() {
    static const Simd level = std::min(widest_of_processor(), widest_allowed());
    return level;
}

}  // namespace phasecast
