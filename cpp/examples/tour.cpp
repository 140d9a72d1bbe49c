// From a noisy Lorenz record to a forecast, an Ulam matrix and a map of false neighbours.
#include <chrono>
#include <iostream>
#include <phasecast/delaunay_field.hpp>
#include <phasecast/embedding.hpp>
#include <phasecast/integration.hpp>
#include <phasecast/smoothing.hpp>
#include <phasecast/systems.hpp>
#include <phasecast/transfer.hpp>
#include <random>

namespace pc = phasecast;

// Runs one step of the tour, and says how long it took.
template <class Work>
auto timed(const char* name, Work work) {
    const auto start = std::chrono::steady_clock::now();
    auto result = work();
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    std::cout << name << ": " << elapsed.count() << " ms\n";
    return result;
}

int main() {
    constexpr pc::Index known = 5000, ahead = 50;
    const pc::Vector times = pc::Vector::LinSpaced(known + ahead, 0, 0.01 * (known + ahead - 1));
    const pc::Matrix truth = pc::integrate(*pc::lorenz(), Eigen::RowVector3d(-5.8, -8.5, 19.3), times, 1e-10);
    std::mt19937 generator;
    std::normal_distribution noise(0.0, 0.05);
    const pc::Matrix measured =
        truth.topRows(known).unaryExpr([&](double x) { return x + noise(generator); });

    pc::Matrix x(known, 3), u(known, 3);
    for (int k = 0; k < 3; ++k) {
        const pc::Smoothed curve =
            timed("smooth", [&] { return pc::smooth_natural(times.head(known), measured.col(k), 1e11, 3); });
        x.col(k) = curve.x;
        u.col(k) = curve.u;
    }
    const pc::DelaunayField field = timed("triangulate", [&] { return pc::DelaunayField(x, u); });

    // The last few smoothed samples are the least sure, so the forecast starts before them.
    const pc::Matrix path =
        timed("integrate", [&] { return pc::integrate(field, x.row(known - 5), times.tail(ahead + 5)); });
    const double error = (path.bottomRows(1) - truth.bottomRows(1)).norm();

    const pc::BoxGrid grid(Eigen::Vector3d(-25, -30, 0), Eigen::Vector3d(25, 30, 55),
                           pc::Boxes::Constant(3, 32));
    const pc::UlamRows rows = timed("Ulam matrix", [&] { return pc::ulam(field, grid, {.step = 0.05}); });

    const pc::Matrix map =
        timed("false neighbours", [&] { return pc::ffnn_map({truth.col(0)}, {4, 8, 16}, {1, 2, 3, 4}); });

    std::cout << "error after " << ahead << " steps: " << error
              << "\nentries in the Ulam matrix: " << rows.shares.size()
              << "\nfalse first neighbours (%), by dimension and delay:\n"
              << map << '\n';
    return error < 3 && map(3, 1) < map(0, 1) ? 0 : 1;
}
