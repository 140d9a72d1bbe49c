#pragma once

#include "phasecast/core.hpp"

namespace phasecast {

/// Runs body(first, last, inner) over [0, count) in chunks, and rethrows the first exception.
///
/// The chunks do not depend on the thread count. Work inside a chunk runs under `inner`, which has the
/// threads that are left and stops when the whole call does.
void parallel_for(Index count, Index chunk, const Execution& execution,
                  const std::function<void(Index, Index, const Execution&)>& body);

}  // namespace phasecast
