// The one definition of where each model keeps each of its weights.
#include <algorithm>

#include "phasecast/filtering.hpp"

namespace phasecast {

void WeightLayout::add_outputs(Index count, Index terms) {
    for (Index output = 0; output < count; ++output) starts_.push_back(size() + terms);
}

WeightLayout::Place WeightLayout::locate(Index weight) const {
    const Index output = std::ranges::upper_bound(starts_, weight) - starts_.begin() - 1;
    return {output, weight - first(output)};
}

WeightLayout FlowModel::layout() const {
    WeightLayout result;
    result.add_outputs(order(), basis.size());
    result.add_outputs(measured, sensor_basis.size());
    return result;
}

WeightLayout MapModel::layout() const {
    WeightLayout result;
    for (const MapOutput& output : outputs) result.add_outputs(1, output.basis.size());
    return result;
}

WeightLayout AutoregressiveModel::layout() const {
    WeightLayout result;
    result.add_outputs(variables(), 1);
    return result;
}

WeightLayout StateSpaceModel::layout() const {
    WeightLayout result;
    result.add_outputs(order + measured, linear_terms() + ridges());
    result.add_outputs(ridges(), linear_terms());
    return result;
}

}  // namespace phasecast
