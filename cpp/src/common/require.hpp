#pragma once

#include <string>

#include "phasecast/core.hpp"

namespace phasecast {

inline void require(bool condition, const char* message) {
    if (!condition) throw InputError(message);
}

inline void require_increasing(const VectorView& values, const std::string& name) {
    const Index steps = values.size() - 1;
    if (steps < 0 || !values.allFinite() ||
        !(values.tail(steps).array() > values.head(steps).array()).all()) {
        throw InputError(name + " must be finite and strictly increasing, with at least one value.");
    }
}

}  // namespace phasecast
