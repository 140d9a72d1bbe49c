// The filters and roll-outs, each compiled for several instruction sets.
#pragma once

#include "phasecast/filtering.hpp"

namespace phasecast {

/// One path of a roll-out. `process_noise` may be null.
struct PathTask {
    const double *weights, *start, *process_noise, *inputs;
    Index steps;
    double* readings;
};

template <class Model>
struct ModelKernels {
    FilterResult (*filter)(const Model&, const FilterTask&, const Sensitivity*, const Execution&);
    void (*roll_out)(const Model&, const PathTask&, const Execution&);
};

struct FlowFieldKernels {
    std::unique_ptr<Field::Cursor> (*cursor)(const FlowModel&, const double* weights);
};

}  // namespace phasecast
