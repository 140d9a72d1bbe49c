// The test systems of the two papers. `epsilon` is the model error of McGowan et al.
#pragma once

#include "phasecast/field.hpp"

namespace phasecast {

/// McGowan et al., eq. 16.
std::shared_ptr<Field> lorenz(double epsilon = 0);
/// McGowan et al., eq. 17.
std::shared_ptr<Field> hyperchaotic_rossler(double epsilon = 0);
/// Krakovská et al., section 2.4.
std::shared_ptr<Field> rossler();

}  // namespace phasecast
