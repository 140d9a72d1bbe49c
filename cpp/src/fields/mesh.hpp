// A triangulation as flat arrays, which any number of threads can walk.
#pragma once

#include <vector>

#include "phasecast/field.hpp"

namespace phasecast {

/// Rounds to a grid of about 1e-12, so that points which differ only by rounding are one point.
template <class T>
T snap(T standardised) {
    constexpr double shift = 1.5 * 4096;
    return (standardised + shift) - shift;
}

struct Simplices {
    Table<std::int32_t> vertices;
    /// The simplex opposite each vertex, or -1 outside.
    Table<std::int32_t> neighbours;
};

struct Mesh {
    Matrix vertices;
    Matrix velocities;
    Simplices simplices;
    /// The corners of the auxiliary box.
    Vector low, high;
    /// A uniform grid over that box, with a simplex to start from for each cell that holds a vertex.
    int cells_per_axis = 1;
    std::vector<std::int32_t> starts;

    Index cell_of(const double* point) const {
        Index cell = 0;
        for (Index k = 0; k < low.size(); ++k) {
            const int along = static_cast<int>((point[k] - low[k]) / (high[k] - low[k]) * cells_per_axis);
            cell = cell * cells_per_axis + std::min(along, cells_per_axis - 1);
        }
        return cell;
    }
};

struct WalkKernels {
    std::unique_ptr<Field::Cursor> (*cursor)(const Mesh&, const Field&);
};

}  // namespace phasecast
