#pragma once

#include "phasecast/field.hpp"
#include "phasecast/neighbours.hpp"

namespace phasecast {

/// Velocities from a linear fit to the nearest points, in any dimension.
///
/// Weights fall to zero at the first point left out, which keeps the field continuous. It fades to zero
/// at twice the points' extent.
class LocalLinearField final : public Field {
public:
    /// `ridge` damps the slopes, relative to the squared radius of the neighbourhood.
    LocalLinearField(MatrixView points, MatrixView velocities, int neighbours = 30, double ridge = 1e-10);

    std::unique_ptr<Cursor> cursor() const override;

private:
    class Fit;

    Matrix points_;
    Matrix velocities_;
    NeighbourSearch search_;
    Vector low_;
    Vector high_;
    int neighbours_;
    double ridge_;
};

}  // namespace phasecast
