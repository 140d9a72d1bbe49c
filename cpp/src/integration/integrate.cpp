#include "common/parallel.hpp"
#include "common/require.hpp"
#include "integration/stepper.hpp"
#include "phasecast/integration.hpp"

namespace phasecast {

Matrix integrate(const Field& field, MatrixView starts, VectorView times, double tolerance,
                 const Execution& execution) {
    require(starts.cols() == field.dimension(),
            "Each starting state must have one value for each of the field's coordinates.");
    require(starts.allFinite(), "The starting states must be finite.");
    require_increasing(times, "The times");
    require(tolerance >= 1e-14 && tolerance <= 1, "The tolerance must be between 1e-14 and 1.");
    // Large stamps, such as seconds since 1970, would swallow small steps.
    const Vector elapsed = times.array() - times[0];
    Matrix paths(starts.rows() * times.size(), starts.cols());
    // Small enough that a modest ensemble still occupies several threads.
    const Index chunk = field.batch_size() > 64
                            ? field.batch_size()
                            : std::clamp<Index>(starts.rows() / 16, 1, field.batch_size());
    parallel_for(starts.rows(), chunk, execution, [&](Index first, Index last, const Execution& inner) {
        Stepper(field, tolerance * field.scale(), tolerance)
            .follow(starts.middleRows(first, last - first), elapsed,
                    paths.middleRows(first * times.size(), (last - first) * times.size()), inner);
    });
    return paths;
}

}  // namespace phasecast
