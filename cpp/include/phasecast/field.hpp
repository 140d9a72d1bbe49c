// The interface that the integrator and the Ulam builder ask of a vector field.
#pragma once

#include <memory>

#include "phasecast/core.hpp"

namespace phasecast {

/// Several states at once: coordinate k of state i is at [k * stride + i].
struct StateBatch {
    const double* states;
    double* velocities;
    Index count;
    Index stride;
    /// The trajectory that each state continues. Null when trajectories 0, 1, ... begin here.
    const int* trajectories;
};

/// An autonomous vector field. It never changes, so threads may share it; each works through a cursor.
class Field {
public:
    /// One thread's access to the field, with whatever it remembers of where it last looked.
    class Cursor {
    public:
        virtual ~Cursor() = default;
        virtual void evaluate(const StateBatch& batch) = 0;
    };

    virtual ~Field() = default;
    virtual std::unique_ptr<Cursor> cursor() const = 0;
    /// How many states the field likes to be given at once.
    virtual Index batch_size() const { return 64; }

    Index dimension() const { return centre_.size(); }
    /// Typical position and spread of each coordinate. Tolerances are relative to them.
    const Vector& centre() const { return centre_; }
    const Vector& scale() const { return scale_; }

    /// The velocity at each row of `states`.
    Matrix operator()(MatrixView states, const Execution& execution = {}) const;

protected:
    Field(Vector centre, Vector scale);
    /// Checks samples of a field, and takes the centre and scale from them.
    Field(MatrixView points, MatrixView velocities);

    Matrix standardise(MatrixView points) const;

private:
    Vector centre_;
    Vector scale_;
};

}  // namespace phasecast
