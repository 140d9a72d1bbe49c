// Types, errors and execution settings shared by the whole library.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <stdexcept>

namespace phasecast {

using Index = Eigen::Index;

// Unaligned, so that a caller compiled for another instruction set frees what the library allocated.
template <class Scalar>
using Table = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor | Eigen::DontAlign>;
template <class Scalar>
using Column = Eigen::Matrix<Scalar, Eigen::Dynamic, 1, Eigen::DontAlign>;

/// One sample or point per row.
using Matrix = Table<double>;
using Vector = Column<double>;
using MatrixView = Eigen::Ref<const Matrix>;
using VectorView = Eigen::Ref<const Vector>;

/// The input cannot be used; the message names the cause.
struct InputError : std::invalid_argument {
    using std::invalid_argument::invalid_argument;
};

/// The request is larger than a stated limit; the message names the setting to change.
struct LimitError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

enum class Simd { baseline, avx2, avx512 };

/// The widest instruction set that this processor offers, and that the environment's PHASECAST_SIMD allows.
Simd available_simd();

/// How a call runs. The thread count never changes a result.
struct Execution {
    /// Zero means OpenMP's default.
    int threads = 0;
    /// Called often, on the calling thread, with the share of the work done. It may throw to stop the call.
    std::function<void(double)> monitor = {};
    /// The widest instruction set to use, if the processor has it.
    Simd simd = Simd::avx512;

    void report(double share) const {
        if (monitor) monitor(share);
    }
};

/// The number of threads that a call would use; always one in a forked child.
int thread_count(const Execution& execution = {});

}  // namespace phasecast
