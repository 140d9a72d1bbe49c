#include "neighbours/tree.hpp"

#include <algorithm>
#include <bit>

#include "common/large_array.hpp"

namespace phasecast {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::uint32_t point_of(std::uint64_t key) {
    return static_cast<std::uint32_t>(key);
}

// Orders by value and then by index. Single precision is enough, since the boxes come from the points.
std::uint64_t make_key(double value, std::uint32_t point) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    const std::uint32_t flip =
        static_cast<std::uint32_t>(static_cast<std::int32_t>(bits) >> 31) | 0x80000000u;
    return std::uint64_t{bits ^ flip} << 32 | point;
}

// Moves the keys below `middle` to its left. Unlike std::nth_element it has no branch to mispredict.
void partition_at(std::uint64_t* first, std::uint64_t* middle, std::uint64_t* last) {
    for (int round = 0; first < middle && middle < last; ++round) {
        if (round == 64) return std::nth_element(first, middle, last);
        const Index size = last - first;
        const std::uint64_t a = first[size / 4], b = first[size / 2], c = first[size - 1 - size / 4];
        // Keys are distinct, so the larger of two keys leaves neither side empty.
        const std::uint64_t pivot =
            size < 4 ? std::max(first[0], first[1]) : std::max(std::min(a, b), std::min(std::max(a, b), c));
        std::uint64_t* boundary = first;
        for (std::uint64_t* key = first; key != last; ++key) {
            const std::uint64_t value = *key;
            *key = *boundary;
            *boundary = value;
            boundary += value < pivot;
        }
        if (boundary == first) return std::nth_element(first, middle, last);
        (boundary <= middle ? first : last) = boundary;
    }
}

}  // namespace

Tree::Tree(const PointSource& source, int required) : dimension_(source.dimension), required_(required) {
    if (source.size > std::numeric_limits<std::int32_t>::max() / 2) {
        throw LimitError("A neighbour search takes at most a billion points.");
    }
    const auto keys = large_array<std::uint64_t>(source.size);
    for (Index point = 0; point < source.size; ++point) {
        if (source.has(point, required - 1)) keys[points_++] = point;
    }
    if (empty()) return;
    const std::size_t leaves = leaf_count(), nodes = 2 * leaves - 1;
    nodes_ = large_array<Node>(nodes);
    boxes_ = large_array<double>(nodes * 2 * dimension_);
    leaves_ = large_array<double>(leaves * (dimension_ + 2) * leaf_size);
    build(source, 0, 0, leaf_count(), keys.get());
}

// Judged from about `samples` of the points; negative if those are all alike.
int Tree::widest_axis(const PointSource& source, const std::uint64_t* keys, Index count,
                      Index samples) const {
    const Index stride = std::max<Index>(count / samples, 1);
    int axis = -1;
    double widest = 0;
    for (int k = 0; k < dimension_; ++k) {
        double low = infinity, high = -infinity;
        for (Index i = 0; i < count; i += stride) {
            if (!source.has(point_of(keys[i]), k)) continue;
            const double value = source.at(point_of(keys[i]), k);
            low = std::min(low, value), high = std::max(high, value);
        }
        // A split on a later coordinate does nothing for the searches that stop before it.
        const double spread = (high - low) / (1 + 5 * std::max(k + 1 - required_, 0));
        if (spread > widest) widest = spread, axis = k;
    }
    return axis;
}

void Tree::build(const PointSource& source, int node, int first_leaf, int end_leaf, std::uint64_t* keys) {
    const Index count = std::min<Index>(Index{end_leaf} * leaf_size, points_) - Index{first_leaf} * leaf_size;
    nodes_[node] = {first_leaf, end_leaf, 0, 0, 0, 0};
    if (end_leaf - first_leaf == 1) return fill_leaf(source, node, keys, count);

    int axis = widest_axis(source, keys, count, count > 256 ? 32 : 8);
    if (axis < 0) axis = std::max(widest_axis(source, keys, count, count), 0);
    const double reference = source.has(point_of(keys[0]), axis) ? source.at(point_of(keys[0]), axis) : 0;
    for (Index i = 0; i < count; ++i) {
        keys[i] = make_key(source.at(point_of(keys[i]), axis) - reference, point_of(keys[i]));
    }
    const int left_leaves = (end_leaf - first_leaf + 1) / 2, left = node + 1, right = node + 2 * left_leaves;
    std::uint64_t* middle = keys + Index{left_leaves} * leaf_size;
    partition_at(keys, middle, keys + count);
    build(source, left, first_leaf, first_leaf + left_leaves, keys);
    build(source, right, first_leaf + left_leaves, end_leaf, middle);

    const auto box_of = [&](int number) { return boxes_.get() + Index{number} * 2 * dimension_; };
    for (int end = 0; end < 2 * dimension_; end += 2) {
        box_of(node)[end] = std::min(box_of(left)[end], box_of(right)[end]);
        box_of(node)[end + 1] = std::max(box_of(left)[end + 1], box_of(right)[end + 1]);
    }
    nodes_[node].right = right;
    nodes_[node].axis = axis;
    nodes_[node].split = (box_of(left)[2 * axis + 1] + box_of(right)[2 * axis]) / 2;
    nodes_[node].lowest_index = std::min(nodes_[left].lowest_index, nodes_[right].lowest_index);
}

void Tree::fill_leaf(const PointSource& source, int node, std::uint64_t* keys, Index count) {
    // In order of index, by counting, which has no branch either.
    std::uint32_t points[leaf_size];
    for (Index i = 0; i < count; ++i) {
        int rank = 0;
        for (Index j = 0; j < count; ++j) rank += point_of(keys[j]) < point_of(keys[i]);
        points[rank] = point_of(keys[i]);
    }
    double* row = leaves_.get() + Index{nodes_[node].first_leaf} * (dimension_ + 2) * leaf_size;
    double* box = boxes_.get() + Index{node} * 2 * dimension_;
    if (count < leaf_size) std::fill_n(row, (dimension_ + 2) * leaf_size, infinity);
    for (int k = 0; k < dimension_; ++k, row += leaf_size) {
        double low = infinity, high = -infinity;
        for (Index i = 0; i < count; ++i) {
            row[i] = source.at(points[i], k);
            if (source.has(points[i], k)) low = std::min(low, row[i]), high = std::max(high, row[i]);
        }
        box[2 * k] = low, box[2 * k + 1] = high;
    }
    for (Index i = 0; i < count; ++i) {
        row[i] = points[i];
        row[leaf_size + i] = source.clock ? source.clock[points[i]] : points[i];
    }
    nodes_[node].lowest_index = points[0];
}

}  // namespace phasecast
