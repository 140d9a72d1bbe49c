// The filters and roll-outs, each compiled for several instruction sets.
#pragma once

#include "phasecast/filtering.hpp"

namespace phasecast {

template <class Model>
struct ModelKernels {
    FilterResult (*filter)(const Model&, const FilterTask&, const Sensitivity*, const Execution&);
    /// One path. `process_noise` may be null.
    void (*roll_out)(const Model&, const double* weights, const double* start, Index steps,
                     const double* process_noise, double* readings, const Execution&);
};

struct FlowFieldKernels {
    std::unique_ptr<Field::Cursor> (*cursor)(const FlowModel&, const double* weights);
};

}  // namespace phasecast
