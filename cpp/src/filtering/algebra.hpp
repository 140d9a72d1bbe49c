// Dense algebra on plain row-major arrays, so that each instruction set can have its own copy of Eigen.
#pragma once

#include <cstddef>

namespace phasecast {

struct AlgebraKernels {
    using Size = std::ptrdiff_t;

    /// Replaces `width` columns of `count` rows by their product with a square matrix.
    void (*mix_columns)(double* rows, Size count, Size stride, const double* matrix, Size width);
    /// Adds rows^T * rows to the lower triangle of `sum`.
    void (*add_squares)(const double* rows, Size count, Size stride, Size width, double* sum);
    /// Replaces a matrix by the inverse of its lower Cholesky factor. False if it has none.
    bool (*invert_factor)(double* matrix, Size size);
};

}  // namespace phasecast
