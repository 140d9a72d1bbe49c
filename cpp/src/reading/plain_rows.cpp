#include "reading/plain_rows.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <limits>
#include <optional>
#include <string>

#include "common/parallel.hpp"
#include "common/require.hpp"

namespace phasecast {
namespace {

constexpr Index lines_per_chunk = 8192;
constexpr std::int64_t gap = std::bit_cast<std::int64_t>(std::numeric_limits<double>::quiet_NaN());

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

// Takes the cells of one line from the left. Each step says whether it found what it was to.
class LineReader {
public:
    LineReader(std::string_view text, std::int64_t start, std::int64_t end, const RowFormat& format)
        : text_(text.data()), at_(text_ + start), end_(text_ + end), format_(format) {
        while (end_ > at_ && end_[-1] == '\r') --end_;
    }

    bool read(std::int64_t* cells, Index stride) {
        for (std::size_t column = 0; column < format_.cells.size(); ++column) {
            const char* const before = at_;
            skip_spaces();
            if (column > 0 && !(format_.separator == ' ' ? at_ > before : take(format_.separator)))
                return false;
            skip_spaces();
            quoted_ = take('"');
            const bool is_comment = column == 0 && at_ < end_ && (*at_ == '#' || *at_ == '%' || *at_ == '/');
            if (is_comment || (format_.separator == ' ' && at_ == end_)) return false;
            const std::optional<std::int64_t> cell = read_cell(format_.cells[column]);
            if (!cell || (quoted_ && !take('"'))) return false;
            cells[static_cast<Index>(column) * stride] = *cell;
        }
        skip_spaces();
        return at_ == end_ && has_value_;
    }

private:
    std::optional<std::int64_t> read_cell(Cell kind) {
        if (kind == Cell::number) return number();
        return kind == Cell::iso_date ? iso_date() : span(kind == Cell::other_value);
    }

    std::optional<std::int64_t> number() {
        if (at_cell_end()) return gap;
        if (end_ - at_ > 1 && *at_ == '+' && is_digit(at_[1])) ++at_;
        double value = 0;
        const bool may_be_decimal = quoted_ || format_.decimal != format_.separator;
        const char mark = format_.decimal != 0 && may_be_decimal ? format_.decimal : '\n';
        const fast_float::parse_options options(fast_float::chars_format::general, mark);
        const auto [rest, error] = fast_float::from_chars_advanced(at_, end_, value, options);
        if (error != std::errc()) return take('N') && take('A') ? std::optional(gap) : std::nullopt;
        at_ = rest;
        has_value_ = true;
        return std::bit_cast<std::int64_t>(value);
    }

    std::optional<std::int64_t> iso_date() {
        using namespace std::chrono;
        const int years = digits(4), months = after('-', 2), days = after('-', 2);
        if (std::min({years, months, days}) < 1) return std::nullopt;
        const year_month_day date{year{years}, month{static_cast<unsigned>(months)},
                                  day{static_cast<unsigned>(days)}};
        if (!date.ok()) return std::nullopt;
        sys_time<microseconds> time = sys_days{date};
        if (!at_cell_end() && end_ - at_ > 1 && is_digit(at_[1]) && (take('T') || take(' '))) {
            const int hour = digits(2), minute = after(':', 2), second = take(':') ? digits(2) : 0;
            if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 59)
                return std::nullopt;
            time += hours{hour} + minutes{minute} + seconds{second};
            // Digits beyond the sixth are dropped.
            for (int size = take('.') ? 100'000 : -1; size >= 0 && at_ < end_ && is_digit(*at_); size /= 10) {
                time += microseconds{size * digits(1)};
            }
        }
        for (const char letter : format_.offset) {
            if (!take(letter)) return std::nullopt;
        }
        has_value_ = true;
        return time.time_since_epoch().count();
    }

    std::optional<std::int64_t> span(bool is_value) {
        const char* const first = at_;
        while (!at_cell_end()) ++at_;
        const char* last = at_;
        while (last > first && is_space(last[-1])) --last;
        if (is_value && std::none_of(first, last, is_digit)) return std::nullopt;
        // It may open a cell that goes on in the next line.
        if (std::find(first, last, '"') != last) return std::nullopt;
        has_value_ = has_value_ || is_value;
        return ((first - text_) << 32) + (last - first);
    }

    /// Negative if there are not so many.
    int digits(int count) {
        int value = 0;
        for (; count > 0; --count, ++at_) {
            if (at_ == end_ || !is_digit(*at_)) return -1;
            value = 10 * value + (*at_ - '0');
        }
        return value;
    }

    int after(char mark, int count) { return take(mark) ? digits(count) : -1; }

    bool take(char letter) {
        if (at_ == end_ || *at_ != letter) return false;
        ++at_;
        return true;
    }

    bool is_space(char letter) const {
        return letter == ' ' || (letter == '\t' && format_.separator != '\t');
    }

    void skip_spaces() {
        while (at_ < end_ && is_space(*at_)) ++at_;
    }

    bool at_cell_end() const {
        if (at_ == end_) return true;
        if (quoted_) return *at_ == '"';
        return format_.separator == ' ' ? is_space(*at_) : *at_ == format_.separator;
    }

    const char *text_, *at_, *end_;
    const RowFormat& format_;
    bool quoted_ = false, has_value_ = false;
};

}  // namespace

Offsets line_starts(std::string_view text, Index most_lines) {
    std::vector<std::int64_t> starts{0};
    for (std::size_t at = text.find('\n'); at != text.npos; at = text.find('\n', at + 1)) {
        if (std::ssize(starts) > most_lines) {
            throw LimitError("The file has more than the limit of " + std::to_string(most_lines) +
                             " lines. Cut it.");
        }
        starts.push_back(static_cast<std::int64_t>(at) + 1);
    }
    starts.push_back(std::ssize(text) + 1);
    return Eigen::Map<const Offsets>(starts.data(), std::ssize(starts));
}

Column<bool> read_plain_rows(std::string_view text, const Eigen::Ref<const Offsets>& starts,
                             const RowFormat& format, Eigen::Ref<Table<std::int64_t>> cells,
                             const Execution& execution) {
    const Index lines = starts.size() - 1;
    require(std::ssize(text) <= std::numeric_limits<std::int32_t>::max(), "The text is too long.");
    require(cells.rows() == std::ssize(format.cells) && cells.cols() == lines, "cells has the wrong shape.");
    require(starts[0] == 0 && starts[lines] == std::ssize(text) + 1 &&
                (starts.tail(lines).array() > starts.head(lines).array()).all(),
            "The lines are not those of this text.");
    Column<bool> plain(lines);
    parallel_for(lines, lines_per_chunk, execution, [&](Index first, Index last, const Execution&) {
        for (Index line = first; line < last; ++line) {
            LineReader reader(text, starts[line], starts[line + 1] - 1, format);
            plain[line] = reader.read(cells.data() + line, cells.outerStride());
        }
    });
    return plain;
}

}  // namespace phasecast
