#include "bindings.hpp"
#include "common/require.hpp"
#include "reading/plain_rows.hpp"

namespace phasecast::bindings {
namespace {

// A label is the same on row after row, so one object serves for each stretch of them.
py::list texts_at(std::string_view text, const Eigen::Ref<const Offsets>& starts,
                  const Eigen::Ref<const Offsets>& lengths) {
    require(starts.size() == lengths.size(), "There must be a length for each start.");
    py::list found(static_cast<std::size_t>(starts.size()));
    std::string_view previous;
    py::str same;
    for (Index row = 0; row < starts.size(); ++row) {
        const auto own =
            text.substr(static_cast<std::size_t>(starts[row]), static_cast<std::size_t>(lengths[row]));
        if (own != previous) same = py::str(own);
        previous = own;
        found[static_cast<std::size_t>(row)] = same;
    }
    return found;
}

}  // namespace

void bind_reading(py::module_& module) {
    py::enum_<Cell>(module, "Cell")
        .value("number", Cell::number)
        .value("iso_date", Cell::iso_date)
        .value("other_value", Cell::other_value)
        .value("label", Cell::label);
    py::class_<RowFormat>(module, "RowFormat")
        .def(py::init<std::vector<Cell>, char, char, std::string>(), "cells"_a, "separator"_a, "decimal"_a,
             "offset"_a);
    module.def("line_starts", line_starts, "text"_a, "most_lines"_a, WithoutGil());
    module.def("read_plain_rows", read_plain_rows, "text"_a, "starts"_a, "format"_a, "cells"_a.noconvert(),
               "execution"_a, WithoutGil());
    module.def("texts_at", texts_at, "text"_a, "starts"_a, "lengths"_a);
}

}  // namespace phasecast::bindings
