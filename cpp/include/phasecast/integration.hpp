#pragma once

#include "phasecast/field.hpp"

namespace phasecast {

/// Follows each row of `starts` from times[0] through the increasing `times`, by Dormand–Prince 5(4).
///
/// Row i * times.size() + j of the result is start i at times[j]. `tolerance` is both relative and absolute,
/// in the field's standardised coordinates. A trajectory that blows up is NaN from there on.
Matrix integrate(const Field& field, MatrixView starts, VectorView times, double tolerance = 1e-6,
                 const Execution& execution = {});

}  // namespace phasecast
