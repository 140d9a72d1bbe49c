#include "phasecast/filtering.hpp"

#include "bindings.hpp"

namespace phasecast::bindings {
namespace {

template <class Model>
void bind_methods(py::class_<Model>& model) {
    using Filter = FilterResult (*)(const Model&, const FilterTask&, const std::optional<Sensitivity>&,
                                    const Execution&);
    using RollOut =
        Matrix (*)(const Model&, MatrixView, MatrixView, Index, MatrixView, const Execution&, MatrixView);
    model.def("layout", &Model::layout);
    model.def("filter", static_cast<Filter>(filter), "task"_a, "sensitivity"_a, "execution"_a, WithoutGil());
    model.def("roll_out", static_cast<RollOut>(roll_out), "weights"_a, "starts"_a, "steps"_a,
              "process_noise"_a, "execution"_a, "inputs"_a = Matrix(), WithoutGil());
}

}  // namespace

void bind_filtering(py::module_& module) {
    py::class_<WeightLayout>(module, "WeightLayout")
        .def_property_readonly("outputs", &WeightLayout::outputs)
        .def("first", &WeightLayout::first, "output"_a);
    py::class_<MapOutput>(module, "MapOutput")
        .def(py::init<Matrix, Basis, Matrix>(), "projection"_a, "basis"_a, "input_projection"_a);
    py::class_<FilterTask>(module, "FilterTask")
        .def(py::init<Vector, Matrix, Vector, Vector, Vector, Vector, Vector, Index, bool, Matrix, Vector,
                      bool, Matrix>(),
             "weights"_a, "measurements"_a, "times"_a, "start"_a, "start_variance"_a, "process_variance"_a,
             "noise_variance"_a, "burn_in"_a, "smooth"_a, "inputs"_a, "free_run_variance"_a, "keep_gains"_a,
             "gains"_a);
    py::class_<Sensitivity>(module, "Sensitivity")
        .def(py::init<std::vector<Index>, std::vector<std::pair<Index, Matrix>>, int>(), "free"_a, "mixing"_a,
             "pool"_a);
    py::class_<FilterResult>(module, "FilterResult")
        .def_readonly("cost", &FilterResult::cost)
        .def_readonly("scored", &FilterResult::scored)
        .def_readonly("outliers", &FilterResult::outliers)
        .def_readonly("precision", &FilterResult::precision)
        .def_readonly("scatter", &FilterResult::scatter)
        .def_readonly("persistence", &FilterResult::persistence)
        .def_readonly("state", &FilterResult::state)
        .def_readonly("covariance", &FilterResult::covariance)
        .def_readonly("signal", &FilterResult::signal)
        .def_readonly("gains", &FilterResult::gains)
        .def_readonly("slope", &FilterResult::slope)
        .def_readonly("curvature", &FilterResult::curvature)
        .def_readonly("descent", &FilterResult::descent);
    py::class_<FlowModel> flow(module, "FlowModel");
    flow.def(py::init<Basis, int, Vector, Vector, Index, Basis, Index>(), "basis"_a, "substeps"_a, "low"_a,
             "high"_a, "measured"_a, "sensor_basis"_a, "inputs"_a)
        .def("field", flow_field, "weights"_a);
    bind_methods(flow);
    py::class_<MapModel> map(module, "MapModel");
    map.def(py::init<std::vector<MapOutput>, Vector, Vector, Index>(), "outputs"_a, "low"_a, "high"_a,
            "inputs"_a);
    bind_methods(map);
    py::class_<AutoregressiveModel> autoregression(module, "AutoregressiveModel");
    autoregression.def(py::init<Matrix, Vector, Vector, Index, Matrix>(), "coefficients"_a, "low"_a, "high"_a,
                       "inputs"_a, "input_coefficients"_a);
    bind_methods(autoregression);
    py::class_<StateSpaceModel> state_space(module, "StateSpaceModel");
    state_space.def(py::init<Index, Index, Index, Index, Index>(), "order"_a, "inputs"_a, "measured"_a,
                    "sigmoids"_a, "hinges"_a);
    bind_methods(state_space);
    py::class_<Posterior>(module, "Posterior")
        .def_readonly("step", &Posterior::step)
        .def_readonly("variances", &Posterior::variances)
        .def_readonly("log_determinant", &Posterior::log_determinant)
        .def_readonly("root", &Posterior::root);
    module.def("posterior", posterior, "curvature"_a, "precision"_a, "descent"_a, "execution"_a,
               WithoutGil());
}

}  // namespace phasecast::bindings
