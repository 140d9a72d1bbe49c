#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "common/parallel.hpp"
#include "common/require.hpp"
#include "common/simd.hpp"
#include "neighbours/tree.hpp"
#include "phasecast/embedding.hpp"

namespace phasecast {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

// The neighbour of the vector that starts at each sample, or -1.
using Indices = Column<std::int32_t>;

// The vectors of several consecutive dimensions, searched in one traversal of one tree.
class Levels {
public:
    Levels(const PointSource& source, int lowest, int theiler, Norm norm, const Execution& execution)
        : source_(source),
          tree_(source, lowest),
          lowest_(lowest),
          theiler_(theiler),
          norm_(norm),
          kernels_(kernels<NeighbourKernels>(execution.simd)),
          nearest_(source.dimension - lowest + 1, Indices::Constant(source.size, -1)) {
        const TreeView tree = tree_.view();
        const int levels = static_cast<int>(nearest_.size());
        parallel_for(tree_.leaf_count(), 256, execution, [&](Index first, Index last, const Execution&) {
            double index[NeighbourKernels::max_levels * leaf_size],
                distance[NeighbourKernels::max_levels * leaf_size];
            for (int leaf = static_cast<int>(first); leaf < last; ++leaf) {
                kernels_.nearest_to_leaf(tree, leaf, levels, norm, theiler, index, distance);
                for (int lane = 0; lane < std::min(leaf_size, tree.points - leaf * leaf_size); ++lane) {
                    const auto point = static_cast<Index>(tree.indices(leaf)[lane]);
                    for (int level = 0; level < levels; ++level) {
                        nearest_[level][point] = static_cast<std::int32_t>(index[level * leaf_size + lane]);
                    }
                }
            }
        });
    }

    const Indices& among_all(int dimension) const { return nearest_[dimension - lowest_]; }

    // Among the vectors that start at least `needed` samples before the end of their run.
    Indices among_earlier(int dimension, Index needed) const {
        Indices nearest = among_all(dimension);
        std::vector<double> point(dimension);
        for (Index i = 0; i < nearest.size(); ++i) {
            if (source_.remaining[i] < needed) nearest[i] = -1;
            // Few neighbours lie so near the end, so those are searched for again one by one.
            if (nearest[i] < 0 || source_.remaining[nearest[i]] >= needed) continue;
            for (int k = 0; k < dimension; ++k) point[k] = source_.at(i, k);
            const Query query{point.data(),
                              dimension,
                              norm_,
                              source_.clock[i],
                              static_cast<double>(theiler_),
                              source_.remaining,
                              static_cast<std::int32_t>(needed)};
            double distance;
            kernels_.nearest(tree_.view(), query, 1, &nearest[i], &distance);
        }
        return nearest;
    }

private:
    PointSource source_;
    Tree tree_;
    int lowest_, theiler_;
    Norm norm_;
    const NeighbourKernels& kernels_;
    std::vector<Indices> nearest_;
};

class DelaySearch {
public:
    DelaySearch(const Series& series, const std::vector<int>& delays, std::vector<int> dimensions,
                int theiler, Norm norm, const Execution& execution)
        : values_(series.values), dimensions_(std::move(dimensions)), theiler_(theiler), norm_(norm) {
        std::ranges::sort(dimensions_);
        dimensions_.erase(std::unique(dimensions_.begin(), dimensions_.end()), dimensions_.end());
        require(values_.allFinite(), "The series must be finite.");
        require(!delays.empty() && std::ranges::min(delays) >= 1, "Delays must be at least 1.");
        require(!dimensions_.empty() && dimensions_.front() >= 1, "Dimensions must be at least 1.");
        require(theiler >= 0, "The Theiler window must not be negative.");
        index_runs(series.run_lengths.empty() ? std::vector{values_.size()} : series.run_lengths);
        // One coordinate does not depend on the delay.
        if (dimensions_.front() == 1)
            single_ = std::make_unique<Levels>(source(1, 1), 1, theiler, norm, execution);
    }

    // Calls visit(dimension, levels) for each dimension, lowest first.
    template <class Visit>
    void each_dimension(int delay, const Execution& execution, Visit visit) const {
        auto next = dimensions_.begin();
        if (single_) visit(*next++, *single_);
        while (next != dimensions_.end()) {
            // One tree serves dimensions 2 to 4, one 5 to 8, and so on.
            const int step = NeighbourKernels::max_levels, lowest = *next;
            const auto end = std::upper_bound(next, dimensions_.end(), (lowest + step - 1) / step * step);
            const Levels levels(source(delay, end[-1]), lowest, theiler_, norm_, execution);
            while (next != end) visit(*next++, levels);
        }
    }

private:
    void index_runs(const std::vector<Index>& lengths) {
        require(
            std::ranges::min(lengths) >= 0 && std::reduce(lengths.begin(), lengths.end()) == values_.size(),
            "The run lengths must add up to the length of the series.");
        double time = 0;
        for (const Index length : lengths) {
            for (Index i = 0; i < length; ++i) {
                remaining_.push_back(static_cast<std::int32_t>(length - 1 - i));
                clock_.push_back(time++);
            }
            time += theiler_;
        }
    }

    PointSource source(int delay, int dimension) const {
        return {values_.data(), values_.size(), 1, delay, dimension, clock_.data(), remaining_.data()};
    }

    const Vector& values_;
    std::vector<int> dimensions_;
    int theiler_;
    Norm norm_;
    std::vector<std::int32_t> remaining_;
    std::vector<double> clock_;
    std::unique_ptr<Levels> single_;
};

// A map with a row per dimension; score(delay, inner) gives one column, keyed by dimension.
template <class Score>
Matrix map_over(const std::vector<int>& delays, const std::vector<int>& dimensions,
                const Execution& execution, Score score) {
    Matrix map(dimensions.size(), delays.size());
    parallel_for(map.cols(), 1, execution, [&](Index column, Index, const Execution& inner) {
        const std::map<int, double> scores = score(delays[column], inner);
        for (Index row = 0; row < map.rows(); ++row) map(row, column) = scores.at(dimensions[row]);
    });
    return map;
}

double percent_changed(const Indices& before, const Indices& after) {
    const Index compared = (before.array() >= 0).count();
    const Index changed = (before.array() >= 0 && before.array() != after.array()).count();
    return compared > 0 ? 100.0 * static_cast<double>(changed) / static_cast<double>(compared) : undefined;
}

double prediction_error(const Vector& values, const Indices& nearest, Index span, int lead,
                        bool displacement) {
    double count = 0, squares = 0, sum = 0, sum_of_squares = 0;
    for (Index i = 0; i < nearest.size(); ++i) {
        if (nearest[i] < 0) continue;
        const Index now = i + span, then = nearest[i] + span;
        const double error =
            values[now + lead] - values[then + lead] - (displacement ? values[now] - values[then] : 0);
        const double truth = values[now + lead] - values[0];
        count += 1, squares += error * error, sum += truth, sum_of_squares += truth * truth;
    }
    const double spread = sum_of_squares - sum * sum / count;
    return spread > 0 ? std::sqrt(squares / spread) : undefined;
}

}  // namespace

Neighbours delay_neighbours(const Series& series, int delay, int max_dimension, int ahead, int theiler,
                            Norm norm, const Execution& execution) {
    require(max_dimension >= 1 && ahead >= 0, "The dimension must be at least 1, and `ahead` at least 0.");
    std::vector<int> dimensions(max_dimension);
    std::iota(dimensions.begin(), dimensions.end(), 1);
    const Vector& x = series.values;
    Neighbours found{Table<std::int32_t>(max_dimension, x.size()),
                     Matrix::Constant(max_dimension, x.size(), infinity)};
    const DelaySearch search(series, {delay}, dimensions, theiler, norm, execution);
    search.each_dimension(delay, execution, [&](int dimension, const Levels& levels) {
        found.index.row(dimension - 1) =
            levels.among_earlier(dimension, Index{dimension - 1} * delay + ahead);
        for (Index i = 0; i < x.size(); ++i) {
            const Index j = found.index(dimension - 1, i);
            if (j < 0) continue;
            const auto gap = x(Eigen::seqN(i, dimension, delay)) - x(Eigen::seqN(j, dimension, delay));
            found.distance(dimension - 1, i) =
                norm == Norm::euclidean ? gap.norm() : gap.lpNorm<Eigen::Infinity>();
        }
    });
    return found;
}

Matrix ffnn_map(const Series& series, const std::vector<int>& delays, const std::vector<int>& dimensions,
                int theiler, const Execution& execution) {
    std::vector<int> searched = dimensions;
    for (const int dimension : dimensions) searched.push_back(dimension + 1);
    const DelaySearch search(series, delays, searched, theiler, Norm::euclidean, execution);
    return map_over(delays, dimensions, execution, [&](int delay, const Execution& inner) {
        std::map<int, double> shares;
        Indices below;
        search.each_dimension(delay, inner, [&](int dimension, const Levels& levels) {
            if (below.size() > 0) shares[dimension - 1] = percent_changed(below, levels.among_all(dimension));
            const bool wanted = std::ranges::count(dimensions, dimension) > 0;
            below = wanted ? levels.among_earlier(dimension, Index{dimension} * delay) : Indices();
        });
        return shares;
    });
}

Matrix prediction_map(const Series& series, const std::vector<int>& delays,
                      const std::vector<int>& dimensions, int lead, bool displacement, int theiler,
                      const Execution& execution) {
    require(lead >= 1, "The lead must be at least 1.");
    const DelaySearch search(series, delays, dimensions, theiler, Norm::euclidean, execution);
    return map_over(delays, dimensions, execution, [&](int delay, const Execution& inner) {
        std::map<int, double> errors;
        search.each_dimension(delay, inner, [&](int dimension, const Levels& levels) {
            const Index span = Index{dimension - 1} * delay;
            errors[dimension] = prediction_error(series.values, levels.among_earlier(dimension, span + lead),
                                                 span, lead, displacement);
        });
        return errors;
    });
}

}  // namespace phasecast
