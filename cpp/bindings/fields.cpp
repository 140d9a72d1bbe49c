#include "bindings.hpp"
#include "phasecast/delaunay_field.hpp"
#include "phasecast/integration.hpp"
#include "phasecast/local_linear_field.hpp"
#include "phasecast/rescaled_field.hpp"
#include "phasecast/systems.hpp"

namespace phasecast::bindings {
namespace {

// A Python function from (states, dimension) to velocities of the same shape.
class FunctionField final : public Field {
public:
    FunctionField(py::function function, Vector centre, Vector scale)
        : Field(std::move(centre), std::move(scale)), function_(std::move(function)) {}

    std::unique_ptr<Cursor> cursor() const override { return std::make_unique<Caller>(*this); }
    Index batch_size() const override { return 16384; }

private:
    struct Caller final : Cursor {
        explicit Caller(const FunctionField& owner) : field(owner) {}

        void evaluate(const StateBatch& batch) override {
            const Eigen::OuterStride stride(batch.stride);
            Eigen::MatrixXd states = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>(
                batch.states, batch.count, field.dimension(), stride);
            const py::gil_scoped_acquire gil;
            const auto velocities = field.function_(std::move(states)).cast<Eigen::MatrixXd>();
            if (velocities.rows() != batch.count || velocities.cols() != field.dimension()) {
                throw InputError(
                    "The field's function must return one row of velocities for each row of states.");
            }
            Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>(batch.velocities, batch.count,
                                                                 field.dimension(), stride) = velocities;
        }

        const FunctionField& field;
    };

    py::function function_;
};

template <class Derived>
using FieldClass = py::class_<Derived, Field, std::shared_ptr<Derived>>;

}  // namespace

void bind_fields(py::module_& module) {
    py::class_<Field, std::shared_ptr<Field>>(module, "Field")
        .def_property_readonly("centre", &Field::centre)
        .def_property_readonly("scale", &Field::scale)
        .def("evaluate", &Field::operator(), "states"_a, "execution"_a, WithoutGil())
        .def("integrate", integrate, "starts"_a, "times"_a, "tolerance"_a, "execution"_a, WithoutGil());
    FieldClass<DelaunayField>(module, "DelaunayField")
        .def(py::init([](MatrixView points, MatrixView velocities, Index max_simplices,
                         const Execution& execution) {
                 const py::gil_scoped_release release;
                 return std::make_shared<DelaunayField>(points, velocities, max_simplices, execution);
             }),
             "points"_a, "velocities"_a, "max_simplices"_a, "execution"_a)
        .def_property_readonly("vertices", &DelaunayField::vertices)
        .def_property_readonly("velocities", &DelaunayField::velocities)
        .def_property_readonly("simplices", &DelaunayField::simplices)
        .def_property_readonly("thinned", &DelaunayField::thinned);
    FieldClass<LocalLinearField>(module, "LocalLinearField")
        .def(py::init([](MatrixView points, MatrixView velocities, int neighbours, double ridge) {
                 const py::gil_scoped_release release;
                 return std::make_shared<LocalLinearField>(points, velocities, neighbours, ridge);
             }),
             "points"_a, "velocities"_a, "neighbours"_a, "ridge"_a);
    FieldClass<FunctionField>(module, "FunctionField")
        .def(py::init<py::function, Vector, Vector>(), "function"_a, "centre"_a, "scale"_a);
    FieldClass<RescaledField>(module, "RescaledField")
        .def(py::init<std::shared_ptr<Field>, std::vector<Index>, Vector, Vector, double>(), "inner"_a,
             "source"_a, "offset"_a, "unit"_a, "interval"_a);
    module.def("lorenz", lorenz, "epsilon"_a);
    module.def("hyperchaotic_rossler", hyperchaotic_rossler, "epsilon"_a);
    module.def("rossler", rossler);
}

}  // namespace phasecast::bindings
