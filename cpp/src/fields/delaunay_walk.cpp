// Point location by walking. In a Delaunay triangulation, a walk that only crosses faces which truly hide
// the query cannot cycle; so a face is crossed only when rounding cannot explain its sign.
#include <array>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <limits>
#include <utility>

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
    Walker(const Mesh& mesh, const Field& field) : mesh_(mesh), frames_(new Frame[remembered]) {
        for (int k = 0; k < D; ++k) centre_[k] = field.centre()[k], scale_[k] = field.scale()[k];
        frame_owners_.fill(-1);
    }

    void evaluate(const StateBatch& batch) override {
        if (!batch.trajectories) simplex_of_.resize(batch.count);
        for (Index i = 0; i < batch.count; ++i) {
            Point query, velocity{};
            bool inside = true;
            for (int k = 0; k < D; ++k) {
                query[k] = snap((batch.states[k * batch.stride + i] - centre_[k]) / scale_[k]);
                inside &= query[k] > mesh_.low[k] && query[k] < mesh_.high[k];
            }
            std::int32_t& simplex = simplex_of_[batch.trajectories ? batch.trajectories[i] : i];
            if (!batch.trajectories) simplex = inside ? start_for(query) : latest_;
            if (inside) {
                const Weights weights = locate(query, simplex);
                latest_ = simplex;
                for (int corner = 0; corner <= D; ++corner) {
                    const double* known = mesh_.velocities.data() + Index{corners(simplex)[corner]} * D;
                    for (int k = 0; k < D; ++k) velocity[k] += weights[corner] * known[k];
                }
            }
            for (int k = 0; k < D; ++k) batch.velocities[k * batch.stride + i] = velocity[k];
        }
    }

private:
    using Point = std::array<double, D>;
    using Weights = std::array<double, D + 1>;
    static constexpr int remembered = 1024;
    static constexpr double accuracy = 1e-9;

    // The affine map to barycentric coordinates, and a bound on its relative rounding error.
    struct Frame {
        Block<double, D, D> inverse;
        Point origin;
        double rounding;
    };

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
        Frame& frame = frames_[simplex % remembered];
        if (std::exchange(frame_owners_[simplex % remembered], simplex) == simplex) return frame;
        auto rows = edges<double, 2 * D>(simplex);
        double size = 0, inverse_size = 0;
        for (int k = 0; k < D; ++k) {
            rows[k][D + k] = 1;
            for (int j = 0; j < D; ++j) size += std::abs(rows[k][j]);
        }
        eliminate<double, D, 2 * D>(rows);
        for (int k = 0; k < D; ++k) {
            frame.origin[k] = vertex(simplex, D)[k];
            for (int j = 0; j < D; ++j) inverse_size += std::abs(frame.inverse[k][j] = rows[k][D + j]);
        }
        frame.rounding = 4 * std::numeric_limits<double>::epsilon() * size * inverse_size;
        return frame;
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

    static int least_of(const Weights& weights) {
        int least = 0;
        for (int k = 1; k <= D; ++k) least = weights[k] < weights[least] ? k : least;
        return least;
    }

    Weights locate(const Point& query, std::int32_t& simplex) {
        for (Index steps = 0; steps <= mesh_.simplices.vertices.rows(); ++steps) {
            const Frame& frame = frame_of(simplex);
            Weights weights;
            weights[D] = 1;
            for (int k = 0; k < D; ++k) {
                weights[k] = 0;
                for (int j = 0; j < D; ++j) weights[k] += frame.inverse[k][j] * (query[j] - frame.origin[j]);
                weights[D] -= weights[k];
            }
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
    Point centre_, scale_;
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

}  // namespace

std::unique_ptr<Field::Cursor> walk_on(const Mesh& mesh, const Field& field) {
    constexpr std::array from_two{make_walker<2>, make_walker<3>, make_walker<4>, make_walker<5>,
                                  make_walker<6>};
    return from_two[field.dimension() - 2](mesh, field);
}

}  // namespace phasecast
