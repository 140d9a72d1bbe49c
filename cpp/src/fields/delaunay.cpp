// Building the Delaunay field: merging, thinning to the budget, and the auxiliary points.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <string>

#include "common/require.hpp"
#include "common/simd.hpp"
#include "fields/triangulator.hpp"
#include "phasecast/delaunay_field.hpp"

namespace phasecast {
namespace {

using Rows = std::vector<std::int32_t>;

constexpr std::array factories{make_triangulator<2>, make_triangulator<3>, make_triangulator<4>,
                               make_triangulator<5>, make_triangulator<6>};
constexpr std::array<Index, 5> default_budgets{4'000'000, 4'000'000, 1'000'000, 500'000, 300'000};

// CGAL would drop a repeated point silently, and its velocity with it.
void merge_repeats(Matrix& points, Matrix& velocities) {
    constexpr std::int32_t vacant = -1;
    Rows table(std::bit_ceil(2 * static_cast<std::size_t>(points.rows())), vacant);
    std::vector<double> repeats;
    for (Index i = 0; i < points.rows(); ++i) {
        std::uint64_t hash = 0;
        for (const double value : points.row(i)) {
            hash = (hash ^ std::bit_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15u;
            hash ^= hash >> 32;
        }
        hash = hash * 0x9e3779b97f4a7c15u >> 32;
        while (table[hash &= table.size() - 1] != vacant && points.row(table[hash]) != points.row(i)) ++hash;
        if (table[hash] == vacant) {
            table[hash] = static_cast<std::int32_t>(repeats.size());
            points.row(table[hash]) = points.row(i);
            velocities.row(table[hash]) = velocities.row(i);
            repeats.push_back(1);
        } else {
            velocities.row(table[hash]) +=
                (velocities.row(i) - velocities.row(table[hash])) / ++repeats[table[hash]];
        }
    }
    points.conservativeResize(std::ssize(repeats), Eigen::NoChange);
    velocities.conservativeResize(std::ssize(repeats), Eigen::NoChange);
}

void append_auxiliary_points(Mesh& mesh) {
    const Index dimension = mesh.vertices.cols(), count = mesh.vertices.rows(),
                corners = Index{1} << dimension;
    const Vector low = mesh.vertices.colwise().minCoeff(), high = mesh.vertices.colwise().maxCoeff();
    const Vector reach = (high.array() > low.array()).select(high - low, 1.0);
    mesh.low = ((low + high) / 2 - reach).unaryExpr(&snap<double>);
    mesh.high = ((low + high) / 2 + reach).unaryExpr(&snap<double>);
    mesh.vertices.conservativeResize(count + corners, Eigen::NoChange);
    mesh.velocities.conservativeResize(count + corners, Eigen::NoChange);
    mesh.velocities.bottomRows(corners).setZero();
    for (Index corner = 0; corner < corners; ++corner) {
        for (Index k = 0; k < dimension; ++k) {
            mesh.vertices(count + corner, k) = (corner >> k & 1 ? mesh.high : mesh.low)[k];
        }
    }
}

// The auxiliary rows, then the others in an order whose every beginning is spread evenly along the path.
// A stride near the golden section does that without locking on to the path's own period.
Rows coarse_to_fine(Index count, Index corners) {
    Index stride = std::max<Index>(std::llround(0.6180339887 * static_cast<double>(count)), 1);
    while (std::gcd(stride, count) != 1) ++stride;
    Rows order(corners);
    std::iota(order.begin(), order.end(), static_cast<std::int32_t>(count));
    for (Index i = 0; i < count; ++i)
        order.push_back(static_cast<std::int32_t>((count - 1 + i * stride) % count));
    return order;
}

// Triangulates as long a beginning of `order` as the budget allows, and cuts `order` to it.
Simplices triangulate_within(const Matrix& points, Rows& order, Index budget, const Execution& execution) {
    const Index corners = Index{1} << points.cols(), fewest = std::min(corners + 8, std::ssize(order));
    const auto triangulator = factories[points.cols() - DelaunayField::min_dimension]();
    Index done = 0, attempted = 0;
    const auto proceed = [&] {
        if (++attempted % 16 == 0) {
            execution.report(
                std::max(static_cast<double>(attempted) / static_cast<double>(order.size()),
                         static_cast<double>(triangulator->size()) / static_cast<double>(budget)));
        }
        return triangulator->size() <= budget;
    };
    for (Index target = fewest; target > done;) {
        const auto before = static_cast<double>(triangulator->size());
        triangulator->insert(points, std::span(order).subspan(done, target - done), proceed);
        if (triangulator->size() > budget) {
            if (done == 0)
                throw LimitError("max_simplices=" + std::to_string(budget) +
                                 " is too small for any triangulation in this dimension. Raise it.");
            // A half-inserted round is lopsided in space, so go back to the last whole one.
            order.resize(done);
            return triangulate_within(points, order, budget, execution);
        }
        // The count can grow like any power of the points, so the last round's growth plans the next.
        const auto size = static_cast<double>(triangulator->size());
        const double power = done == 0
                                 ? 3
                                 : std::log(size / before) / std::log(static_cast<double>(target - corners) /
                                                                      static_cast<double>(done - corners));
        const double growth =
            std::min(std::pow(static_cast<double>(budget) / size, 0.6 / std::max(power, 1.0)), 4.0);
        done = target;
        if (growth > 1.01)
            target = std::min(corners + static_cast<Index>(growth * static_cast<double>(done - corners)),
                              std::ssize(order));
    }
    order.resize(done);
    return triangulator->extract();
}

void keep_only(Mesh& mesh, Rows rows) {
    std::ranges::sort(rows);
    Rows renumbered(mesh.vertices.rows());
    for (std::size_t i = 0; i < rows.size(); ++i) renumbered[rows[i]] = static_cast<std::int32_t>(i);
    mesh.vertices = mesh.vertices(rows, Eigen::indexing::all).eval();
    mesh.velocities = mesh.velocities(rows, Eigen::indexing::all).eval();
    mesh.simplices.vertices =
        mesh.simplices.vertices.unaryExpr([&](std::int32_t row) { return renumbered[row]; });
}

void index_starts(Mesh& mesh) {
    const Table<std::int32_t>& simplices = mesh.simplices.vertices;
    const auto dimension = static_cast<double>(mesh.vertices.cols());
    mesh.cells_per_axis =
        static_cast<int>(std::pow(8.0 * static_cast<double>(mesh.vertices.rows()), 1 / dimension));
    mesh.starts.assign(std::llround(std::pow(mesh.cells_per_axis, dimension)), -1);
    Rows touching(mesh.vertices.rows());
    for (std::int32_t simplex = 0; simplex < simplices.rows(); ++simplex) {
        for (const std::int32_t vertex : simplices.row(simplex)) touching[vertex] = simplex;
    }
    for (Index vertex = 0; vertex < mesh.vertices.rows(); ++vertex) {
        mesh.starts[mesh.cell_of(mesh.vertices.row(vertex).data())] = touching[vertex];
    }
}

}  // namespace

DelaunayField::DelaunayField(MatrixView points, MatrixView velocities, Index max_simplices,
                             const Execution& execution)
    : Field(points, velocities) {
    require(dimension() >= min_dimension && dimension() <= max_dimension,
            "A Delaunay field has 2 to 6 dimensions. Use the local-linear field for others.");
    require(max_simplices >= 0, "max_simplices must not be negative.");
    if (max_simplices > simplex_limit)
        throw LimitError("max_simplices is at most " + std::to_string(simplex_limit) + ".");

    auto mesh = std::make_shared<Mesh>();
    mesh->vertices = standardise(points).unaryExpr(&snap<double>);
    mesh->velocities = velocities;
    merge_repeats(mesh->vertices, mesh->velocities);
    Rows order = coarse_to_fine(mesh->vertices.rows(), Index{1} << dimension());
    append_auxiliary_points(*mesh);
    const Index budget = max_simplices > 0 ? max_simplices : default_budgets[dimension() - min_dimension];
    mesh->simplices = triangulate_within(mesh->vertices, order, budget, execution);
    thinned_ = mesh->vertices.rows() - std::ssize(order);
    if (thinned_ > 0) keep_only(*mesh, std::move(order));
    index_starts(*mesh);
    mesh_ = std::move(mesh);
}

std::unique_ptr<Field::Cursor> DelaunayField::cursor() const {
    return kernels<WalkKernels>().cursor(*mesh_, *this);
}

const Matrix& DelaunayField::vertices() const {
    return mesh_->vertices;
}

const Matrix& DelaunayField::velocities() const {
    return mesh_->velocities;
}

const Table<std::int32_t>& DelaunayField::simplices() const {
    return mesh_->simplices.vertices;
}

}  // namespace phasecast
