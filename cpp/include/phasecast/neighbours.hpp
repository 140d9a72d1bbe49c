// Exact nearest neighbours and pair counts. Ties go to the lowest index.
#pragma once

#include <memory>
#include <span>

#include "phasecast/core.hpp"

namespace phasecast {

class Tree;

enum class Norm { euclidean, maximum };

/// An index of -1, at infinite distance, stands for a neighbour that does not exist.
struct Neighbours {
    Table<std::int32_t> index;
    Matrix distance;
};

struct PairCounts {
    /// Ordered pairs no farther apart than each radius.
    Column<std::int64_t> within;
    /// All the ordered pairs examined.
    std::int64_t pairs = 0;
};

/// Euclidean searches among a fixed set of points. Threads may share one.
///
/// Each point has a time on an increasing `clock`, by default its row number. A Theiler window leaves out
/// the points whose times differ from the query's by `theiler` or less.
class NeighbourSearch {
public:
    explicit NeighbourSearch(MatrixView points, VectorView clock = Vector());

    /// The `count` nearest points to each query, nearest first. The window applies if `clock` is given.
    Neighbours nearest(MatrixView queries, int count, VectorView clock = Vector(), double theiler = 0,
                       const Execution& execution = {}) const;

    /// One query, without allocating. Gives squared distances.
    void nearest(const double* query, std::span<std::int32_t> index, std::span<double> squared) const;

    /// Counts pairs within each of the increasing `radii`. If `references` is less than the number of
    /// points, only pairs that begin at about that many points, spread evenly over the set, are examined.
    PairCounts count_pairs(VectorView radii, double theiler, Index references,
                           const Execution& execution = {}) const;

private:
    std::shared_ptr<const Tree> tree_;
};

}  // namespace phasecast
