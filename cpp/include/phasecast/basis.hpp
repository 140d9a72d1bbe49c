// The functions whose weighted sums make up learned dynamics and sensors.
#pragma once

#include "phasecast/core.hpp"

namespace phasecast {

/// Functions exp(-|(x - centre) / widths|^2 / 2), one to a row. An infinite width ignores its coordinate.
struct Gaussians {
    Matrix centres;
    Matrix widths;
};

/// Functions s / sqrt(1 + softness s^2) of s = rate (x - knot). Every coordinate x has one for each entry.
struct Sigmoids {
    Vector knots, rates, softness;
};

/// Its terms are the monomials, then the Gaussians, and then the sigmoids of each coordinate in turn.
struct Basis {
    static constexpr int max_degree = 4;

    /// A row of exponents for each monomial. With no rows, its columns still give the dimension.
    Table<std::int32_t> powers;
    Gaussians gaussians = {};
    Sigmoids sigmoids = {};

    Index dimension() const { return powers.cols(); }
    Index size() const;
};

/// A row for each point, and a column for each term.
Matrix evaluate(const Basis& basis, MatrixView points, const Execution& execution = {});

}  // namespace phasecast
