#pragma once

#include "phasecast/field.hpp"

namespace phasecast {

struct Mesh;

/// Velocities interpolated linearly on a Delaunay triangulation (McGowan et al., section 2.1).
///
/// Points are standardised, equal points share their mean velocity, and 2^d auxiliary points of zero
/// velocity enclose them at twice their extent. Beyond those the field is zero.
class DelaunayField final : public Field {
public:
    static constexpr int min_dimension = 2;
    static constexpr int max_dimension = 6;
    static constexpr Index simplex_limit = 50'000'000;

    /// If all the points would need more than `max_simplices`, an evenly spaced subset is used.
    /// Zero asks for a budget that takes a few seconds to fill.
    DelaunayField(MatrixView points, MatrixView velocities, Index max_simplices = 0,
                  const Execution& execution = {});

    std::unique_ptr<Cursor> cursor() const override;

    /// The vertices in standardised coordinates, the auxiliary ones last.
    const Matrix& vertices() const;
    const Matrix& velocities() const;
    /// The vertex numbers of each simplex.
    const Table<std::int32_t>& simplices() const;
    /// How many distinct points the budget left out.
    Index thinned() const { return thinned_; }

private:
    std::shared_ptr<const Mesh> mesh_;
    Index thinned_ = 0;
};

}  // namespace phasecast
