#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "neighbours/kernels.hpp"

namespace phasecast {

/// Points read in place, from the rows of a matrix or as the delay vectors of a series.
struct PointSource {
    const double* values;
    Index size, row_stride, column_stride;
    int dimension;
    /// Null means that a point's time is its index.
    const double* clock = nullptr;
    /// For delay vectors: the samples left in the run after each one.
    const std::int32_t* remaining = nullptr;

    bool has(Index point, int k) const { return !remaining || k * column_stride <= remaining[point]; }
    double at(Index point, int k) const {
        return has(point, k) ? values[point * row_stride + k * column_stride]
                             : std::numeric_limits<double>::infinity();
    }
};

/// A median kd-tree with tight boxes and full leaves.
class Tree {
public:
    /// Holds the points that have their first `required` coordinates. Searches may use any longer prefix.
    Tree(const PointSource& source, int required);

    bool empty() const { return points_ == 0; }
    int leaf_count() const { return (points_ + leaf_size - 1) / leaf_size; }
    TreeView view() const { return {dimension_, points_, nodes_.get(), boxes_.get(), leaves_.get()}; }

private:
    void build(const PointSource& source, int node, int first_leaf, int end_leaf, std::uint64_t* keys);
    int widest_axis(const PointSource& source, const std::uint64_t* keys, Index count, Index samples) const;
    void fill_leaf(const PointSource& source, int node, std::uint64_t* keys, Index count);

    int dimension_;
    int required_;
    std::int32_t points_ = 0;
    std::unique_ptr<Node[]> nodes_;
    std::unique_ptr<double[]> boxes_;
    std::unique_ptr<double[]> leaves_;
};

}  // namespace phasecast
