// The lines of a text table that are plainly rows. Python looks at all the others, one by one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "phasecast/core.hpp"

namespace phasecast {

enum class Cell {
    /// A number, NaN, NA or nothing.
    number,
    /// As 2024-01-31, perhaps with a time of day, and then the format's offset.
    iso_date,
    /// Text with a digit in it.
    other_value,
    /// Any text.
    label,
};

struct RowFormat {
    std::vector<Cell> cells;
    /// A space stands for any run of spaces and tabs.
    char separator = ',';
    /// Zero allows only whole numbers.
    char decimal = '.';
    /// The text that ends each date, such as "Z" or "+01:00". It is not applied.
    std::string offset = {};
};

using Offsets = Column<std::int64_t>;

/// Where each line starts, and where one after the last would. What follows the last line break is a line
/// too.
Offsets line_starts(std::string_view text, Index most_lines);

/// Says which lines are plain rows, and gives each of those a column of `cells`.
///
/// An entry holds the bits of a number, a date's microseconds from 1970, or a text's offset times 2^32 plus
/// its length.
Column<bool> read_plain_rows(std::string_view text, const Eigen::Ref<const Offsets>& starts,
                             const RowFormat& format, Eigen::Ref<Table<std::int64_t>> cells,
                             const Execution& execution = {});

}  // namespace phasecast
