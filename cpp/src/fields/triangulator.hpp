// CGAL behind a factory: each dimension has its own source file, as each takes long to compile.
#pragma once

#include <functional>
#include <span>

#include "fields/mesh.hpp"

namespace phasecast {

class Triangulator {
public:
    virtual ~Triangulator() = default;
    /// Inserts these rows of `points`, which must be new and distinct, for as long as `proceed()` holds.
    virtual void insert(const Matrix& points, std::span<const std::int32_t> rows,
                        const std::function<bool()>& proceed) = 0;
    /// The number of simplices, or a little more.
    virtual Index size() const = 0;
    /// Vertices are numbered by their rows. The triangulator cannot be used afterwards.
    virtual Simplices extract() = 0;
};

template <int Dimension>
std::unique_ptr<Triangulator> make_triangulator();

}  // namespace phasecast
