#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "check.hpp"
#include "reading/plain_rows.hpp"

int main() {
    const RowFormat format{{Cell::iso_date, Cell::number, Cell::label}, ';', ','};
    const std::string_view text =
        "day;level;site\r\n1970-01-02 00:00:01.5; \"-1,25\" ;north\r\n1970-01-01;NA;\n1970-02-30;1;a";
    const Offsets starts = line_starts(text, 10);
    Table<std::int64_t> cells(3, 4);
    const Column<bool> plain = read_plain_rows(text, starts, format, cells);
    check(!plain[0] && plain[1] && plain[2] && !plain[3]);
    check(cells(0, 1) == 86'401'500'000 && cells(0, 2) == 0);
    check(std::bit_cast<double>(cells(1, 1)) == -1.25 && std::isnan(std::bit_cast<double>(cells(1, 2))));
    check(text.substr(cells(2, 1) >> 32, cells(2, 1) & 0xffffffff) == "north");
    check(throws<LimitError>([&] { line_starts(text, 2); }));

    // Damaged and cut text, in a buffer of just its size, must be read within bounds.
    std::mt19937 random(0);
    for (int trial = 0; trial < 5000; ++trial) {
        std::vector<char> damaged(text.begin(), text.begin() + 1 + random() % text.size());
        damaged[random() % damaged.size()] = "\";,+-T .:\n\te9"[random() % 13];
        const std::string_view view(damaged.data(), damaged.size());
        const Offsets lines = line_starts(view, 10);
        Table<std::int64_t> own(3, lines.size() - 1);
        check(!read_plain_rows(view, lines, {format.cells, trial % 2 ? ';' : ' ', ','}, own)[0]);
    }
}
