// Bounds and distances add their terms in the same order, so rounding cannot put a bound above a distance
// and every search is exact.
#include "neighbours/kernels.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <xsimd/xsimd.hpp>

#include "common/simd.hpp"

namespace phasecast {
namespace {

using Batch = xsimd::batch<double>;
using Mask = Batch::batch_bool_type;
constexpr int width = Batch::size;
constexpr int parts = leaf_size / width;
constexpr int max_depth = 64;
constexpr double infinity = std::numeric_limits<double>::infinity();

Batch load_part(const double* row, int part) {
    return Batch::load_unaligned(row + part * width);
}

template <Norm norm, class T>
T extend(T distance, T gap) {
    if constexpr (norm == Norm::euclidean) {
        return distance + gap * gap;
    } else {
        return xsimd::max(distance, T(xsimd::abs(gap)));
    }
}

template <class T>
T gap_to_box(T value, const double* ends) {
    return value - xsimd::min(xsimd::max(value, T(ends[0])), T(ends[1]));
}

bool is_leaf(const Node& node) {
    return node.end_leaf - node.first_leaf == 1;
}

// Pushes both children, so that the one on the query's side comes off first.
void push_children(const TreeView& tree, int node, double coordinate, int*& top) {
    const bool left_first = coordinate <= tree.nodes[node].split;
    const int left = node + 1, right = tree.nodes[node].right;
    *top++ = left_first ? right : left;
    *top++ = left_first ? left : right;
}

template <Norm norm>
void nearest_in(const TreeView& tree, const Query& query, int count, std::int32_t* index, double* distance) {
    for (int k = 0; k < count; ++k) index[k] = -1, distance[k] = infinity;
    const auto beats = [&](double candidate, double number, int rank) {
        return candidate < distance[rank] || (candidate == distance[rank] && number < index[rank]);
    };
    int stack[max_depth] = {0};
    for (int* top = stack + 1; top != stack;) {
        const int number = *--top;
        const Node& node = tree.nodes[number];
        double bound = 0;
        for (int k = 0; k < query.dimension; ++k) {
            bound = extend<norm>(bound, gap_to_box(query.point[k], tree.box(number) + 2 * k));
        }
        if (!beats(bound, node.lowest_index, count - 1)) continue;
        if (!is_leaf(node)) {
            push_children(tree, number, node.axis < query.dimension ? query.point[node.axis] : -infinity,
                          top);
            continue;
        }
        double found[leaf_size];
        unsigned close = 0;
        for (int part = 0; part < parts; ++part) {
            Batch sum(0.0);
            for (int k = 0; k < query.dimension; ++k) {
                sum = extend<norm>(
                    sum, query.point[k] - load_part(tree.leaf(node.first_leaf) + k * leaf_size, part));
            }
            sum.store_unaligned(found + part * width);
            const Mask apart =
                xsimd::abs(load_part(tree.clock(node.first_leaf), part) - query.clock) > query.theiler;
            close |= static_cast<unsigned>(((sum <= distance[count - 1]) & apart).mask()) << (part * width);
        }
        for (; close != 0; close &= close - 1) {
            const int lane = std::countr_zero(close);
            const double candidate = tree.indices(node.first_leaf)[lane];
            if (!beats(found[lane], candidate, count - 1)) continue;
            const auto point = static_cast<std::int32_t>(candidate);
            if (query.remaining && query.remaining[point] < query.needed) continue;
            int rank = count - 1;
            for (; rank > 0 && beats(found[lane], candidate, rank - 1); --rank) {
                index[rank] = index[rank - 1], distance[rank] = distance[rank - 1];
            }
            index[rank] = point, distance[rank] = found[lane];
        }
    }
}

void nearest(const TreeView& tree, const Query& query, int count, std::int32_t* index, double* distance) {
    (query.norm == Norm::euclidean ? nearest_in<Norm::euclidean>
                                   : nearest_in<Norm::maximum>)(tree, query, count, index, distance);
}

// The points of one leaf searched together, one in each lane. A running sum serves several dimensions.
template <Norm norm, int Levels>
class Packet {
public:
    Packet(const TreeView& tree, int leaf, double theiler)
        : tree_(tree),
          queries_(tree.leaf(leaf)),
          clock_(tree.clock(leaf)),
          shared_(tree.dimension - Levels),
          theiler_(theiler) {
        for (int part = 0; part < parts; ++part) {
            for (int level = 0; level < Levels; ++level) {
                // Nothing beats a negative distance, which retires the lanes that lack this coordinate.
                const Mask exists = query(shared_ + level, part) < infinity;
                best_[part][level] = xsimd::select(exists, Batch(infinity), Batch(-1.0));
                index_[part][level] = Batch(-1.0);
            }
        }
    }

    // A bit for each part of the packet that the node might hold a better neighbour for.
    unsigned may_improve(int node) const {
        const double* box = tree_.box(node);
        const Batch lowest(tree_.nodes[node].lowest_index);
        unsigned hopeful = 0;
        for (int part = 0; part < parts; ++part) {
            Mask promising(false);
            Batch bound(0.0);
            for (int k = 0; k < shared_; ++k)
                bound = extend<norm>(bound, gap_to_box(query(k, part), box + 2 * k));
            for (int level = 0; level < Levels; ++level) {
                const int k = shared_ + level;
                bound = extend<norm>(bound, gap_to_box(query(k, part), box + 2 * k));
                promising = promising | beats(bound, lowest, part, level);
            }
            hopeful |= unsigned{xsimd::any(promising)} << part;
        }
        return hopeful;
    }

    void scan(int leaf, unsigned hopeful) {
        const double* points = tree_.leaf(leaf);
        for (; hopeful != 0; hopeful &= hopeful - 1) {
            const int part = parts == 1 ? 0 : std::countr_zero(hopeful);
            Batch sums[leaf_size];
            for (Batch& sum : sums) sum = Batch(0.0);
            const auto add = [&](int k) {
                const Batch coordinate = query(k, part);
                for (int j = 0; j < leaf_size; ++j)
                    sums[j] = extend<norm>(sums[j], coordinate - points[k * leaf_size + j]);
            };
            const Batch now = load_part(clock_, part);
            for (int j = 0; j < leaf_size; ++j) {
                sums[j] = xsimd::select(xsimd::abs(now - tree_.clock(leaf)[j]) > theiler_, sums[j],
                                        Batch(infinity));
            }
            for (int k = 0; k < shared_; ++k) add(k);
            for (int level = 0; level < Levels; ++level) {
                add(shared_ + level);
                Batch least = sums[0];
                for (int j = 1; j < leaf_size; ++j) least = xsimd::min(least, sums[j]);
                // A leaf's points are in order of index, so the first at the least distance wins its ties.
                Batch winner(tree_.indices(leaf)[leaf_size - 1]);
                for (int j = leaf_size - 2; j >= 0; --j) {
                    winner = xsimd::select(sums[j] == least, Batch(tree_.indices(leaf)[j]), winner);
                }
                const Mask better = beats(least, winner, part, level);
                best_[part][level] = xsimd::select(better, least, best_[part][level]);
                index_[part][level] = xsimd::select(better, winner, index_[part][level]);
            }
        }
    }

    void store(double* index, double* distance) const {
        for (int part = 0; part < parts; ++part) {
            for (int level = 0; level < Levels; ++level) {
                index_[part][level].store_unaligned(index + level * leaf_size + part * width);
                best_[part][level].store_unaligned(distance + level * leaf_size + part * width);
            }
        }
    }

private:
    Batch query(int k, int part) const { return load_part(queries_ + k * leaf_size, part); }

    Mask beats(Batch distance, Batch index, int part, int level) const {
        return (distance < best_[part][level]) |
               ((distance == best_[part][level]) & (index < index_[part][level]));
    }

    const TreeView& tree_;
    const double* queries_;
    const double* clock_;
    int shared_;
    double theiler_;
    Batch best_[parts][Levels];
    Batch index_[parts][Levels];
};

template <Norm norm, int Levels>
void search_packet(const TreeView& tree, int leaf, double theiler, double* index, double* distance) {
    Packet<norm, Levels> packet(tree, leaf, theiler);
    int stack[max_depth];
    int* top = stack;
    // The packet's own leaf comes first, and then the siblings of its ancestors, nearest first.
    int number = 0;
    while (!is_leaf(tree.nodes[number])) {
        const int left = number + 1, right = tree.nodes[number].right;
        const bool on_left = leaf < tree.nodes[left].end_leaf;
        *top++ = on_left ? right : left;
        number = on_left ? left : right;
    }
    *top++ = number;
    const double* own_box = tree.box(number);
    while (top != stack) {
        number = *--top;
        const unsigned hopeful = packet.may_improve(number);
        if (hopeful == 0) continue;
        const Node& node = tree.nodes[number];
        if (is_leaf(node)) {
            packet.scan(node.first_leaf, hopeful);
        } else {
            push_children(tree, number, (own_box[2 * node.axis] + own_box[2 * node.axis + 1]) / 2, top);
        }
    }
    packet.store(index, distance);
}

void nearest_to_leaf(const TreeView& tree, int leaf, int levels, Norm norm, double theiler, double* index,
                     double* distance) {
    using enum Norm;
    using Search = void (*)(const TreeView&, int, double, double*, double*);
    static constexpr Search searches[][NeighbourKernels::max_levels] = {
        {search_packet<euclidean, 1>, search_packet<euclidean, 2>, search_packet<euclidean, 3>,
         search_packet<euclidean, 4>},
        {search_packet<maximum, 1>, search_packet<maximum, 2>, search_packet<maximum, 3>,
         search_packet<maximum, 4>}};
    searches[norm == maximum][levels - 1](tree, leaf, theiler, index, distance);
}

std::int64_t points_in(const TreeView& tree, int first_leaf, int end_leaf) {
    return std::min<std::int64_t>(std::int64_t{end_leaf} * leaf_size, tree.points) -
           std::int64_t{first_leaf} * leaf_size;
}

void count_pairs(const TreeView& tree, int leaf, bool mirrored, const double* radii, int count,
                 std::int64_t* steps) {
    // Only radii [first, last) can cut through a node; the later ones hold all of it.
    struct Visit {
        int node, first, last;
    };
    const double* queries = tree.leaf(leaf);
    Visit stack[max_depth] = {{0, 0, count}};
    for (Visit* top = stack + 1; top != stack;) {
        auto [number, first, last] = *--top;
        const Node& node = tree.nodes[number];
        if (mirrored && node.end_leaf <= leaf) continue;
        Batch least(infinity), most(0.0);
        for (int part = 0; part < parts; ++part) {
            Batch lower(0.0), upper(0.0);
            for (int k = 0; k < tree.dimension; ++k) {
                const Batch query = load_part(queries + k * leaf_size, part);
                const double* ends = tree.box(number) + 2 * k;
                lower = extend<Norm::euclidean>(lower, gap_to_box(query, ends));
                upper = extend<Norm::euclidean>(upper, xsimd::max(query - ends[0], ends[1] - query));
            }
            least = xsimd::min(least, lower), most = xsimd::max(most, upper);
        }
        const double lower = xsimd::reduce_min(least), upper = xsimd::reduce_max(most);
        while (first < last && lower > radii[first]) ++first;
        while (last > first && upper <= radii[last - 1]) --last;
        const bool holds_own_leaf = mirrored && node.first_leaf <= leaf;
        if (!is_leaf(node) && (first < last || holds_own_leaf)) {
            *top++ = {node.right, first, last};
            *top++ = {number + 1, first, last};
            continue;
        }
        const std::int64_t weight = mirrored && !holds_own_leaf ? 2 : 1;
        std::int64_t counted = 0;
        if (first < last) {
            Batch sums[parts][leaf_size];
            for (int part = 0; part < parts; ++part) {
                for (Batch& sum : sums[part]) sum = Batch(0.0);
                for (int k = 0; k < tree.dimension; ++k) {
                    const Batch query = load_part(queries + k * leaf_size, part);
                    const double* row = tree.leaf(node.first_leaf) + k * leaf_size;
                    for (int j = 0; j < leaf_size; ++j)
                        sums[part][j] = extend<Norm::euclidean>(sums[part][j], query - row[j]);
                }
            }
            for (int r = first; r < last; ++r) {
                std::uint64_t inside = 0;
                for (int part = 0; part < parts; ++part) {
                    for (const Batch& sum : sums[part]) inside = inside << width | (sum <= radii[r]).mask();
                }
                steps[r] += weight * (std::popcount(inside) - counted);
                counted = std::popcount(inside);
            }
        }
        steps[last] +=
            weight *
            (points_in(tree, leaf, leaf + 1) * points_in(tree, node.first_leaf, node.end_leaf) - counted);
    }
}

}  // namespace

template <>
const NeighbourKernels& kernels_at<NeighbourKernels, Simd::PHASECAST_LEVEL>() {
    static constexpr NeighbourKernels table{nearest, nearest_to_leaf, count_pairs};
    return table;
}

}  // namespace phasecast
