// What the library's own code needs of a basis, beyond its public header.
#pragma once

#include "phasecast/basis.hpp"

namespace phasecast {

/// Throws unless the basis is well formed, and a function of this many coordinates.
void check(const Basis& basis, Index dimension);

struct BasisKernels {
    /// Adds each point's terms to a contiguous row of `values`.
    void (*add_values)(const Basis&, const double* points, Index count, Index stride, double* values);
};

}  // namespace phasecast
