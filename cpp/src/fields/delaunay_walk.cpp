// Point location by walking. In a Delaunay triangulation, a walk that only crosses faces which truly hide
// the query cannot cycle; so a face is crossed only when rounding cannot explain its sign.
#include <Eigen/LU>
#include <array>
#include <bit>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <limits>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "common/simd.hpp"
#include "fields/mesh.hpp"

namespace phasecast {
namespace {

// Enough for the flattest simplex on the snapping grid that data produce.
using Wide = boost::multiprecision::cpp_bin_float_quad;

template <class T, int Rows, int Columns>
using Block = std::array<std::array<T, Columns>, Rows>;

// Reduces [A | B] so that the right-hand columns become the solution of A X = B.
template <class T, int D, int Columns>
void eliminate(Block<T, D, Columns>& rows) {
    using std::abs;
    for (int k = 0; k < D; ++k) {
        int pivot = k;
        for (int i = k + 1; i < D; ++i) {
            if (abs(rows[i][k]) > abs(rows[pivot][k])) pivot = i;
        }
        std::swap(rows[k], rows[pivot]);
        const T inverse = 1 / rows[k][k];
        for (int j = k + 1; j < Columns; ++j) rows[k][j] *= inverse;
        for (int i = 0; i < D; ++i) {
            for (int j = k + 1; i != k && j < Columns; ++j) rows[i][j] -= rows[i][k] * rows[k][j];
        }
    }
}

template <int D>
class Walker final : public Field::Cursor {
public:
    Walker(const Mesh& mesh, const Field& field)
        : mesh_(mesh),
          centre_(field.centre()),
          inverse_scale_(field.scale().cwiseInverse()),
          low_(mesh.low),
          high_(mesh.high),
          frames_(new Frame[remembered]) {
        frame_owners_.fill(-1);
    }

    void evaluate(const StateBatch& batch) override {
        if (!batch.trajectories) simplex_of_.resize(batch.count);
        Index first = 0;
        for (; first + lanes <= batch.count; first += lanes) {
            const int* ids = batch.trajectories ? batch.trajectories + first : nullptr;
            if (!ids || looks_coherent(ids)) {
                evaluate_group(batch, first);
            } else {
                for (Index i = first; i < first + lanes; ++i) evaluate_one(batch, i);
            }
        }
        for (; first < batch.count; ++first) evaluate_one(batch, first);
    }

private:
    using Batch = xsimd::batch<double>;
    using Mask = Batch::batch_bool_type;
    using Group = std::array<Batch, D>;
    static constexpr int lanes = Batch::size;
    template <int Rows, int Columns>
    using Fixed = Eigen::Matrix<double, Rows, Columns, Eigen::DontAlign>;
    using Point = Fixed<D, 1>;
    using Weights = Fixed<D + 1, 1>;
    static constexpr unsigned remembered = 1024;
    static constexpr double accuracy = 1e-9;

    // The affine map to barycentric coordinates, a bound on its relative rounding error, and the corners'
    // velocities.
    struct Frame {
        Fixed<D + 1, D> gradients;
        Fixed<D, D + 1> velocities;
        Point origin;
        double rounding;

        Weights weights_of(const Point& query) const {
            return gradients.lazyProduct(query - origin) + Weights::Unit(D);
        }
    };

    bool looks_coherent(const int* trajectories) const {
        int alike = 0;
        for (int lane = 1; lane < lanes; ++lane)
            alike += simplex_of_[trajectories[lane]] == simplex_of_[trajectories[lane - 1]];
        return alike > 0;
    }

    void evaluate_one(const StateBatch& batch, Index i) {
        Point query, velocity = Point::Zero();
        for (int k = 0; k < D; ++k)
            query[k] = snap((batch.states[k * batch.stride + i] - centre_[k]) * inverse_scale_[k]);
        std::int32_t& simplex = simplex_of_[batch.trajectories ? batch.trajectories[i] : i];
        if ((query.array() > low_.array()).all() && (query.array() < high_.array()).all()) {
            if (!batch.trajectories) simplex = start_for(query);
            const Weights weights = locate(query, simplex);
            velocity = frame_of(latest_ = simplex).velocities * weights;
        }
        for (int k = 0; k < D; ++k) batch.velocities[k * batch.stride + i] = velocity[k];
    }

    // States that are followed together often share a simplex, so each one found is tried on the whole group.
    void evaluate_group(const StateBatch& batch, Index first) {
        Mask pending(true);
        Group queries, velocities;
        for (int k = 0; k < D; ++k) {
            queries[k] = snap((Batch::load_unaligned(batch.states + k * batch.stride + first) - centre_[k]) *
                              inverse_scale_[k]);
            pending = pending & (queries[k] > low_[k]) & (queries[k] < high_[k]);
            velocities[k] = Batch(0.0);
        }
        const auto hint = [&](int lane) -> std::int32_t& {
            return simplex_of_[batch.trajectories ? batch.trajectories[first + lane] : first + lane];
        };
        Batch homes(static_cast<double>(latest_));
        const auto settle = [&](Mask settled) {
            homes = xsimd::select(settled, Batch(static_cast<double>(latest_)), homes);
            pending = pending & !settled;
        };
        while (xsimd::any(pending)) {
            const int lane = std::countr_zero(pending.mask());
            if (batch.trajectories) latest_ = hint(lane);
            settle(claim(frame_of(latest_), queries, pending, velocities));
            if (!(pending.mask() >> lane & 1)) continue;
            Point query;
            for (int k = 0; k < D; ++k) query[k] = queries[k].get(lane);
            if (!batch.trajectories) latest_ = start_for(query);
            const Weights weights = locate(query, latest_);
            settle(claim(frame_of(latest_), queries, pending, velocities));
            if (!(pending.mask() >> lane & 1)) continue;
            // On a face, or in a simplex too flat for the plain formula.
            const Point velocity = frame_of(latest_).velocities * weights;
            const Mask only = Mask::from_mask(1u << lane);
            for (int k = 0; k < D; ++k)
                velocities[k] = xsimd::select(only, Batch(velocity[k]), velocities[k]);
            settle(only);
        }
        alignas(Batch) double found[lanes];
        homes.store_aligned(found);
        for (int lane = 0; lane < lanes; ++lane) hint(lane) = static_cast<std::int32_t>(found[lane]);
        for (int k = 0; k < D; ++k)
            velocities[k].store_unaligned(batch.velocities + k * batch.stride + first);
    }

    // Gives their velocities to the pending queries that are well inside a simplex, and says which they are.
    static Mask claim(const Frame& frame, const Group& queries, Mask pending, Group& velocities) {
        Batch least(frame.rounding < accuracy ? 1.0 : 0.0);
        Group sums;
        sums.fill(Batch(0.0));
        for (int corner = 0; corner <= D; ++corner) {
            Batch weight(corner == D ? 1.0 : 0.0);
            for (int k = 0; k < D; ++k)
                weight = xsimd::fma(Batch(frame.gradients(corner, k)), queries[k] - frame.origin[k], weight);
            for (int k = 0; k < D; ++k)
                sums[k] = xsimd::fma(Batch(frame.velocities(k, corner)), weight, sums[k]);
            least = xsimd::min(least, weight);
        }
        const auto inside = pending & (least > 0.0);
        for (int k = 0; k < D; ++k) velocities[k] = xsimd::select(inside, sums[k], velocities[k]);
        return inside;
    }

    const std::int32_t* corners(std::int32_t simplex) const {
        return mesh_.simplices.vertices.data() + Index{simplex} * (D + 1);
    }
    const double* vertex(std::int32_t simplex, int corner) const {
        return mesh_.vertices.data() + Index{corners(simplex)[corner]} * D;
    }

    std::int32_t start_for(const Point& query) {
        const Index cell = mesh_.cell_of(query.data());
        const bool moved = std::exchange(latest_cell_, cell) != cell;
        return moved && mesh_.starts[cell] >= 0 ? mesh_.starts[cell] : latest_;
    }

    // The edges from the last corner, as columns. On the snapping grid the differences are exact.
    template <class T, int Columns>
    Block<T, D, Columns> edges(std::int32_t simplex) const {
        Block<T, D, Columns> rows{};
        for (int corner = 0; corner < D; ++corner) {
            for (int k = 0; k < D; ++k) rows[k][corner] = vertex(simplex, corner)[k] - vertex(simplex, D)[k];
        }
        return rows;
    }

    const Frame& frame_of(std::int32_t simplex) {
        const unsigned slot = static_cast<unsigned>(simplex) % remembered;
        if (frame_owners_[slot] != simplex) measure(frame_owners_[slot] = simplex, frames_[slot]);
        return frames_[slot];
    }

    EIGEN_DONT_INLINE void measure(std::int32_t simplex, Frame& frame) const {
        constexpr double epsilon = 4 * std::numeric_limits<double>::epsilon();
        frame.origin = Point::Map(vertex(simplex, D));
        Fixed<D, D> sides, inverse;
        for (int corner = 0; corner < D; ++corner)
            sides.col(corner) = Point::Map(vertex(simplex, corner)) - frame.origin;
        frame.rounding = 1;
        if constexpr (D <= 3) {
            // Cofactors are several times quicker than elimination, and good enough unless the simplex is
            // thin.
            inverse = sides.inverse();
            frame.rounding =
                D * epsilon * sides.cwiseAbs().colwise().sum().prod() / std::abs(sides.determinant());
            frame.rounding =
                std::max(frame.rounding, epsilon * sides.cwiseAbs().sum() * inverse.cwiseAbs().sum());
        }
        if (!(frame.rounding < accuracy)) {
            auto rows = edges<double, 2 * D>(simplex);
            for (int k = 0; k < D; ++k) rows[k][D + k] = 1;
            eliminate<double, D, 2 * D>(rows);
            for (int k = 0; k < D; ++k) inverse.row(k) = Point::Map(&rows[k][D]);
            frame.rounding = epsilon * sides.cwiseAbs().sum() * inverse.cwiseAbs().sum();
        }
        frame.gradients.template topRows<D>() = inverse;
        frame.gradients.row(D) = -inverse.colwise().sum();
        for (int corner = 0; corner <= D; ++corner)
            frame.velocities.col(corner) =
                Point::Map(mesh_.velocities.data() + Index{corners(simplex)[corner]} * D);
    }

    Weights precise_weights(const Point& query, std::int32_t simplex) const {
        auto rows = edges<Wide, D + 1>(simplex);
        for (int k = 0; k < D; ++k) rows[k][D] = query[k] - vertex(simplex, D)[k];
        eliminate<Wide, D, D + 1>(rows);
        Weights weights;
        Wide rest = 1;
        for (int k = 0; k < D; ++k) weights[k] = static_cast<double>(rows[k][D]), rest -= rows[k][D];
        weights[D] = static_cast<double>(rest);
        return weights;
    }

    // Without a branch, as which one it is cannot be predicted.
    static int least_of(const Weights& weights) {
        const double least = weights.minCoeff();
        unsigned places = 1u << D;
        for (int k = 0; k < D; ++k) places |= unsigned{weights[k] == least} << k;
        return std::countr_zero(places);
    }

    Weights locate(const Point& query, std::int32_t& simplex) {
        for (Index steps = 0; steps <= mesh_.simplices.vertices.rows(); ++steps) {
            const Frame& frame = frame_of(simplex);
            Weights weights = frame.weights_of(query);
            if (weights.minCoeff() > 0 && frame.rounding < accuracy) return weights;
            int exit = least_of(weights);
            // The weights add up to one, so the most negative bounds the size of all.
            if (!(weights[exit] < -frame.rounding * (1 + D * std::abs(weights[exit])))) {
                if (frame.rounding < accuracy) return weights;
                weights = precise_weights(query, simplex);
                exit = least_of(weights);
                if (weights[exit] >= -accuracy) return weights;
            }
            const std::int32_t next = mesh_.simplices.neighbours(simplex, exit);
            if (next < 0) break;
            simplex = next;
        }
        return search_everywhere(query, simplex);
    }

    // The last resort, for a simplex too flat even for wide arithmetic.
    Weights search_everywhere(const Point& query, std::int32_t& simplex) const {
        Weights best;
        best.fill(-std::numeric_limits<double>::infinity());
        for (std::int32_t other = 0; other < mesh_.simplices.vertices.rows() && best[least_of(best)] < 0;
             ++other) {
            const Weights weights = precise_weights(query, other);
            if (weights[least_of(weights)] > best[least_of(best)]) best = weights, simplex = other;
        }
        return best;
    }

    const Mesh& mesh_;
    Point centre_, inverse_scale_, low_, high_;
    // Frames for every simplex would take more memory than the triangulation itself.
    std::unique_ptr<Frame[]> frames_;
    std::array<std::int32_t, remembered> frame_owners_;
    std::vector<std::int32_t> simplex_of_;
    std::int32_t latest_ = 0;
    Index latest_cell_ = -1;
};

template <int D>
std::unique_ptr<Field::Cursor> make_walker(const Mesh& mesh, const Field& field) {
    return std::make_unique<Walker<D>>(mesh, field);
}

std::unique_ptr<Field::Cursor> walk_on(const Mesh& mesh, const Field& field) {
    constexpr std::array from_two{make_walker<2>, make_walker<3>, make_walker<4>, make_walker<5>,
                                  make_walker<6>};
    return from_two[field.dimension() - 2](mesh, field);
}

}  // namespace

template <>
const WalkKernels& kernels_at<WalkKernels, Simd::PHASECAST_LEVEL>() {
    static constexpr WalkKernels table{walk_on};
    return table;
}

}  // namespace phasecast
