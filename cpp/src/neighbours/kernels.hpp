// The searches that run on SIMD registers, and the plain layout of the tree that they read.
#pragma once

#include <cstdint>

#include "phasecast/neighbours.hpp"

namespace phasecast {

/// Points in a leaf, and so queries in a packet.
constexpr int leaf_size = 8;

/// Nodes are in preorder: the left child is the next node.
struct Node {
    std::int32_t first_leaf, end_leaf, right, axis;
    double split, lowest_index;
};

/// A coordinate that does not exist is infinite, and the boxes leave it out.
struct TreeView {
    int dimension;
    std::int32_t points;
    const Node* nodes;
    /// For each node, the low and high end of each coordinate.
    const double* boxes;
    /// For each leaf, a row of `leaf_size` for each coordinate, then the indices, then the clock.
    const double* leaves;

    const double* box(int node) const { return boxes + std::ptrdiff_t{node} * 2 * dimension; }
    const double* leaf(int number) const {
        return leaves + std::ptrdiff_t{number} * (dimension + 2) * leaf_size;
    }
    const double* indices(int number) const { return leaf(number) + dimension * leaf_size; }
    const double* clock(int number) const { return indices(number) + leaf_size; }
};

/// One point's search. Distances in the Euclidean norm are squared, here and below.
struct Query {
    const double* point;
    int dimension;
    Norm norm = Norm::euclidean;
    double clock = 0;
    double theiler = -1;
    /// If given, only points with at least `needed` samples remaining take part.
    const std::int32_t* remaining = nullptr;
    std::int32_t needed = 0;
};

struct NeighbourKernels {
    static constexpr int max_levels = 4;

    void (*nearest)(const TreeView&, const Query&, int count, std::int32_t* index, double* distance);
    /// The nearest neighbours of one leaf's points in each of the tree's last `levels` dimensions.
    /// The outputs have a row of `leaf_size` for each level.
    void (*nearest_to_leaf)(const TreeView&, int leaf, int levels, Norm, double theiler, double* index,
                            double* distance);
    /// Adds the pairs that begin in one leaf to `steps`, whose running sum is the count within each radius.
    /// With `mirrored`, pairs with later leaves count twice and those with earlier ones are skipped.
    void (*count_pairs)(const TreeView&, int leaf, bool mirrored, const double* radii, int count,
                        std::int64_t* steps);
};

}  // namespace phasecast
