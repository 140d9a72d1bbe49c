#include "phasecast/transfer.hpp"

#include "check.hpp"
#include "phasecast/systems.hpp"

int main() {
    const BoxGrid grid(Eigen::Vector3d(-15, -20, 0), Eigen::Vector3d(15, 20, 45), Boxes::Constant(3, 7));
    const UlamRows rows = ulam(*lorenz(), grid, {.step = 0.1, .samples = 9});
    for (Index box = 0; box < grid.size(); ++box) {
        const double kept =
            rows.shares.segment(rows.starts[box], rows.starts[box + 1] - rows.starts[box]).sum();
        check(std::abs(kept + rows.escaped[box] - 1) < 1e-12);
    }

    // One of the two forgets its rows at every step, which must change nothing.
    const auto evolution = [&](Index max_entries) {
        return DensityEvolution(lorenz(), grid, {.step = 0.1}, Boxes::Constant(1, 170), Vector::Ones(1), 1e-4,
                                max_entries);
    };
    DensityEvolution roomy = evolution(1'000'000), cramped = evolution(1);
    for (int step = 0; step < 8; ++step) roomy.advance(), cramped.advance();
    check(std::abs(roomy.masses().sum() + roomy.escaped() + roomy.dropped() - 1) < 1e-12 &&
          roomy.dropped() > 0);
    check(roomy.boxes() == cramped.boxes() && roomy.masses().isApprox(cramped.masses()));
    check(throws<InputError>([&] { ulam(*lorenz(), grid, Boxes::Constant(1, 343), {.step = 0.1}); }));
}
