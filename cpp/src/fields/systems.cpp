#include "phasecast/systems.hpp"

#include <array>

namespace phasecast {
namespace {

template <int D, class Equations>
class Analytic final : public Field {
public:
    explicit Analytic(Equations equations)
        : Field(Vector(Vector::Zero(D)), Vector(Vector::Ones(D))), equations_(equations) {}

    std::unique_ptr<Cursor> cursor() const override { return std::make_unique<Evaluator>(equations_); }

private:
    struct Evaluator final : Cursor {
        explicit Evaluator(Equations given) : equations(given) {}

        void evaluate(const StateBatch& batch) override {
            for (Index i = 0; i < batch.count; ++i) {
                std::array<double, D> state;
                for (int k = 0; k < D; ++k) state[k] = batch.states[k * batch.stride + i];
                const std::array<double, D> velocity = std::apply(equations, state);
                for (int k = 0; k < D; ++k) batch.velocities[k * batch.stride + i] = velocity[k];
            }
        }

        Equations equations;
    };

    Equations equations_;
};

template <int D, class Equations>
std::shared_ptr<Field> analytic(Equations equations) {
    return std::make_shared<Analytic<D, Equations>>(equations);
}

}  // namespace

std::shared_ptr<Field> lorenz(double epsilon) {
    return analytic<3>([gain = 1 + epsilon](double x, double y, double z) {
        return std::array{10 * (y - x), 28 * x - gain * x * z - y, gain * x * y - 8.0 / 3 * z};
    });
}

std::shared_ptr<Field> hyperchaotic_rossler(double epsilon) {
    return analytic<4>([gain = 1 + epsilon](double x, double y, double z, double w) {
        return std::array{-y - z, gain * x + 0.25 * y + w, 3 + gain * x * z, -0.5 * z + 0.05 * w};
    });
}

std::shared_ptr<Field> rossler() {
    return analytic<3>(
        [](double x, double y, double z) { return std::array{-y - z, x + 0.398 * y, 2 + z * (x - 4)}; });
}

}  // namespace phasecast
