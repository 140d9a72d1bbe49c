#include "bindings.hpp"
#include "phasecast/embedding.hpp"

namespace phasecast::bindings {

void bind_neighbours(py::module_& module) {
    py::enum_<Norm>(module, "Norm").value("euclidean", Norm::euclidean).value("maximum", Norm::maximum);
    py::class_<Neighbours>(module, "Neighbours")
        .def_readonly("index", &Neighbours::index)
        .def_readonly("distance", &Neighbours::distance);
    py::class_<PairCounts>(module, "PairCounts")
        .def_readonly("within", &PairCounts::within)
        .def_readonly("pairs", &PairCounts::pairs);
    py::class_<NeighbourSearch>(module, "NeighbourSearch")
        .def(py::init([](MatrixView points, VectorView clock) {
                 const py::gil_scoped_release release;
                 return NeighbourSearch(points, clock);
             }),
             "points"_a, "clock"_a)
        .def("nearest",
             py::overload_cast<MatrixView, int, VectorView, double, const Execution&>(
                 &NeighbourSearch::nearest, py::const_),
             "queries"_a, "count"_a, "clock"_a, "theiler"_a, "execution"_a, WithoutGil())
        .def("count_pairs", &NeighbourSearch::count_pairs, "radii"_a, "theiler"_a, "references"_a,
             "execution"_a, WithoutGil());
    py::class_<Series>(module, "Series")
        .def(py::init<Vector, std::vector<Index>>(), "values"_a, "run_lengths"_a);
    module.def("delay_neighbours", delay_neighbours, "series"_a, "delay"_a, "max_dimension"_a, "ahead"_a,
               "theiler"_a, "norm"_a, "execution"_a, WithoutGil());
    module.def("ffnn_map", ffnn_map, "series"_a, "delays"_a, "dimensions"_a, "theiler"_a, "execution"_a,
               WithoutGil());
    module.def("prediction_map", prediction_map, "series"_a, "delays"_a, "dimensions"_a, "lead"_a,
               "displacement"_a, "theiler"_a, "execution"_a, WithoutGil());
}

}  // namespace phasecast::bindings
