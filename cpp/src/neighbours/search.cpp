#include <algorithm>
#include <mutex>
#include <numeric>

#include "common/parallel.hpp"
#include "common/require.hpp"
#include "common/simd.hpp"
#include "neighbours/tree.hpp"

namespace phasecast {
namespace {

std::shared_ptr<const Tree> build_tree(const MatrixView& points, const VectorView& clock) {
    require(points.size() > 0 && points.allFinite(), "The points must be finite, and there must be some.");
    if (clock.size() > 0) {
        require(clock.size() == points.rows(), "The clock needs one time for each point.");
        require_increasing(clock, "The clock");
    }
    const int dimension = static_cast<int>(points.cols());
    const double* times = clock.size() > 0 ? clock.data() : nullptr;
    return std::make_shared<Tree>(
        PointSource{points.data(), points.rows(), points.outerStride(), 1, dimension, times}, dimension);
}

// The tree's points and their times, back in the order given.
std::pair<Eigen::MatrixXd, Vector> in_order(const TreeView& tree) {
    Eigen::MatrixXd points(tree.points, tree.dimension);
    Vector clock(tree.points);
    for (int slot = 0; slot < tree.points; ++slot) {
        const int leaf = slot / leaf_size, lane = slot % leaf_size;
        const auto point = static_cast<Index>(tree.indices(leaf)[lane]);
        for (int k = 0; k < tree.dimension; ++k) points(point, k) = tree.leaf(leaf)[k * leaf_size + lane];
        clock[point] = tree.clock(leaf)[lane];
    }
    return {std::move(points), std::move(clock)};
}

// Takes the pairs inside one point's Theiler window, itself included, back out of `steps`.
void discount_window(const Eigen::MatrixXd& points, const Vector& clock, Index point, double theiler,
                     const Vector& squared_radii, Eigen::ArrayXd& squared, Column<std::int64_t>& steps) {
    const Index first = std::lower_bound(clock.begin(), clock.end(), clock[point] - theiler) - clock.begin();
    const Index count =
        std::upper_bound(clock.begin(), clock.end(), clock[point] + theiler) - clock.begin() - first;
    squared.setZero(count);
    for (Index k = 0; k < points.cols(); ++k) {
        squared += (points.col(k).segment(first, count).array() - points(point, k)).square();
    }
    // Along a path the distance changes slowly, so the last bin is a good guess.
    Index bin = 0;
    for (const double distance : squared) {
        while (bin > 0 && distance <= squared_radii[bin - 1]) --bin;
        while (bin < squared_radii.size() && distance > squared_radii[bin]) ++bin;
        --steps[bin];
    }
}

}  // namespace

NeighbourSearch::NeighbourSearch(MatrixView points, VectorView clock) : tree_(build_tree(points, clock)) {}

void NeighbourSearch::nearest(const double* query, std::span<std::int32_t> index,
                              std::span<double> squared) const {
    const TreeView tree = tree_->view();
    kernels<NeighbourKernels>().nearest(tree, {query, tree.dimension}, static_cast<int>(index.size()),
                                        index.data(), squared.data());
}

Neighbours NeighbourSearch::nearest(MatrixView queries, int count, VectorView clock, double theiler,
                                    const Execution& execution) const {
    const TreeView tree = tree_->view();
    require(queries.cols() == tree.dimension, "The queries must have the dimension of the points.");
    require(queries.allFinite(), "The queries must be finite.");
    require(count >= 1, "Ask for at least one neighbour.");
    require(clock.size() == 0 || clock.size() == queries.rows(), "The clock needs one time for each query.");
    const auto search = kernels<NeighbourKernels>(execution.simd).nearest;
    Neighbours found{Table<std::int32_t>(queries.rows(), count), Matrix(queries.rows(), count)};
    parallel_for(queries.rows(), 256, execution, [&](Index first, Index last, const Execution&) {
        for (Index i = first; i < last; ++i) {
            Query query{queries.row(i).data(), tree.dimension};
            if (clock.size() > 0) query.clock = clock[i], query.theiler = theiler;
            search(tree, query, count, found.index.row(i).data(), found.distance.row(i).data());
        }
    });
    found.distance = found.distance.cwiseSqrt();
    return found;
}

PairCounts NeighbourSearch::count_pairs(VectorView radii, double theiler, Index references,
                                        const Execution& execution) const {
    require_increasing(radii, "The radii");
    require(radii[0] >= 0 && theiler >= 0, "The radii and the Theiler window must not be negative.");
    require(references >= 1, "Counting pairs needs at least one reference point.");
    const TreeView tree = tree_->view();
    const Vector squared_radii = radii.cwiseAbs2();
    const int count = static_cast<int>(radii.size());
    const Index leaves = tree_->leaf_count(),
                used = std::min(leaves, (references + leaf_size - 1) / leaf_size);
    const auto count_from = kernels<NeighbourKernels>(execution.simd).count_pairs;
    const auto ordered = in_order(tree);

    Column<std::int64_t> total = Column<std::int64_t>::Zero(count + 1);
    std::mutex adding;
    parallel_for(used, 8, execution, [&](Index first, Index last, const Execution&) {
        Column<std::int64_t> steps = Column<std::int64_t>::Zero(count + 1);
        Eigen::ArrayXd scratch;
        for (Index i = first; i < last; ++i) {
            const int leaf = static_cast<int>((2 * i + 1) * leaves / (2 * used));
            count_from(tree, leaf, used == leaves, squared_radii.data(), count, steps.data());
            for (int lane = 0; lane < std::min(leaf_size, tree.points - leaf * leaf_size); ++lane) {
                const auto point = static_cast<Index>(tree.indices(leaf)[lane]);
                discount_window(ordered.first, ordered.second, point, theiler, squared_radii, scratch, steps);
            }
        }
        const std::lock_guard lock(adding);
        total += steps;
    });
    std::partial_sum(total.begin(), total.end(), total.begin());
    return {total.head(count), total[count]};
}

}  // namespace phasecast
