"""Made-up files in the layouts of instruments and agencies. A new layout needs one entry in EXPORTS."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from phasecast.reading.layouts import LAYOUTS

VALUES = np.round(np.c_[np.sin(np.arange(30)), np.cos(np.arange(30) ** 2)], 3)
MINUTES = pd.date_range("2021-06-01", periods=30, freq="10min")


def rows(layout):
    """`k` counts the rows, `t` is every 2 ms, `date` every 10 minutes, and `a` and `b` are the values."""
    return [layout.format(k=k, t=k / 500, date=MINUTES[k], a=a, b=b) for k, (a, b) in enumerate(VALUES)]


def beside(settings, lines):
    return [f"{setting},{line}" for setting, line in zip(settings + [",,"] * len(lines), lines, strict=False)]


LABVIEW = [
    "LabVIEW Measurement\t",
    "Separator\tTab",
    "Date\t2020/01/15",
    "Time\t10:00:00.5",
    "***End_of_Header***\t",
    "\t",
]
SEGMENT = [
    "Channels\t2\t\t",
    "Samples\t30\t30\t",
    "X0\t0.0E+0\t0.0E+0\t",
    "Delta_X\t0.002\t0.002\t",
    "***End_of_Header***\t\t\t",
    "X_Value\tA\tB\tComment",
]
TEKTRONIX = [
    "Record Length,30,Points",
    "Sample Interval,2e-3,s",
    "Trigger Point,0,Samples",
    ",,",
    "Source,CH1,",
    "Vertical Units,V,",
]

# The layout's name, or None if it needs none; the lines; and the names and interval that they give.
EXPORTS = [
    (
        "Rigol DS",
        ["X,A,B,Start,Increment,", "Sequence,Volt,Volt,-3.0e-04,2.000000e-03", *rows("{k},{a},{b},")],
        "A B",
        0.002,
    ),
    ("Rigol DS", ["A,B,Start,Increment", "Volt,Volt,-3.0e-04,2.0e-03", *rows("{a},{b},")], "A B", 0.002),
    ("Rigol MSO and DHO", ["A,B,t0 =-0.006, tInc = 2e-03,", *rows("{a},{b},,")], "A B", 0.002),
    ("Keysight InfiniiVision", ["x-axis,1,2", "second,Volt,Volt", *rows("{t:+.5E},{a:+.5E},{b:+.5E}")], "1 2", 0.002),
    (
        "Keysight Infiniium",
        ["Revision:,0,0", "Points:,30,30", "XInc:,2.0E-03,2.0E-03", "XOrg:,-1E-3,-1E-3", "Data:,,", *rows(",{a},{b}")],
        "x2 x3",
        0.002,
    ),
    ("Tektronix and Siglent", beside(TEKTRONIX, rows("{t},{a},{b},")), "x5 x6", 0.002),
    (
        "Tektronix and Siglent",
        [f"{a},{b}" for a, b in zip(*(beside(TEKTRONIX, rows(own)) for own in ("{t},{a},", "{t},{b},")), strict=True)],
        "x5 x11",
        0.002,
    ),
    (
        "Tektronix and Siglent",
        [
            "Model,MDO",
            "Sample Interval,2e-03,2e-03",
            "Record Length,30,30",
            "Label,,",
            "TIME,A,B",
            *rows("{t},{a},{b}"),
        ],
        "A B",
        0.002,
    ),
    (
        "Tektronix and Siglent",
        [
            "Record Length,Analog:30",
            "Sample Interval,CH1:2.0E-03",
            "Source,A,B",
            "Second,Volt,Volt",
            *rows("{t},{a},{b}"),
        ],
        "A B",
        0.002,
    ),
    (
        "GW Instek",
        [
            "Memory Length,30,Memory Length,30,",
            "Source,CH1,Source,CH2,",
            "Sampling Period,2.0E-03,Sampling Period,2.0E-03,",
            "Waveform Data,,Waveform Data,,",
            *rows("{a}, ,{b}, ,"),
        ],
        "Waveform Data (1),Waveform Data (3)",
        0.002,
    ),
    (
        "Yokogawa",
        [
            '"Model","DLM"',
            '"TraceName","A","B"',
            '"BlockSize",30,30',
            '"HResolution",2.0E-03,2.0E-03',
            '"HUnit","s","s"',
            "",
            *rows(",{a},{b}"),
        ],
        "A B",
        0.002,
    ),
    ("LabVIEW", [*LABVIEW, *SEGMENT, *rows("{t}\t{a}\t{b}")], "A B", 0.002),
    (
        "LabVIEW",
        [
            line.replace(".", ",")
            for line in (*LABVIEW, *SEGMENT, *rows("\t{a}\t{b}")[:20], "", *SEGMENT, *rows("\t{a}\t{b}")[20:])
        ],
        "A B",
        0.002,
    ),
    ("LabVIEW", [*LABVIEW, "X_Value\tA\tX_Value\tB\tComment", *rows("{t}\t{a}\t{t}\t{b}")], "A B", 0.002),
    (
        "Campbell TOA5",
        [
            '"TOA5","Site","CR1000","1"',
            '"TIMESTAMP","RECORD","A","B"',
            '"TS","RN","Deg C","m/s"',
            '"","","Avg","Avg"',
            *rows('"{date}",{k},{a},{b}'),
        ],
        "A B",
        10,
    ),
    (
        "NOAA buoys",
        [
            "#YY  MM DD hh mm A B VIS TIDE",
            "#yr  mo dy hr mn m/s degC nmi ft",
            *rows("{date:%Y %m %d %H %M} {a} {b} MM 99.00")[::-1],
        ],
        "A B",
        10,
    ),
    (
        "USGS RDB",
        [
            "# A gauge",
            "agency_cd\tsite_no\tdatetime\ttz_cd\tA\tA_cd\tB",
            "5s\t15s\t20d\t6s\t14n\t10s\t14n",
            *rows("USGS\t00123\t{date:%F %R}\tEDT\t{a}\tP\t{b}"),
        ],
        "A B",
        10,
    ),
    (
        None,
        [
            "LECROY,1,Waveform",
            "Segments,1,SegmentSize,30",
            "Segment,TrigTime,Since",
            "#1,01-Jan-2020 10:00:00,0",
            "Time,A,B",
            *rows("{t},{a},{b}"),
        ],
        "A B",
        0.002,
    ),
    ("serial monitors", rows("[{date}.123] {a},{b}"), "x2 x3", 10),
    ("Rigol DS", ["X,A,B,Start,Increment,", ",Volt,Volt,-6e-03,2e-03,", *rows(",{a},{b},")], "A B", 0.002),
    (None, ["Time,A,B", "(ms),(V),(V)", "", *rows("{t},{a},{b}")], "A B", 0.002),
    (None, ["'Elapsed time','A','B'", "'hh:mm:ss.mmm','mV','mV'", *rows("'0:0{t:.3f}',{a},{b}")], "A B", 0.002),
    (
        None,
        [
            '"Plot Title: 1"',
            '"#","Date Time, GMT-05:00","A","B","Stopped"',
            *rows("{k},{date:%m/%d/%y %I:%M:%S %p},{a},{b},")[:29],
            rows("{k},{date:%m/%d/%y %I:%M:%S %p},{a},{b},Logged")[29],
        ],
        "A B",
        None,
    ),
    (None, ["%Sample Rate = 500.0 Hz", "Sample Index, A, B", *rows("{k}, {a}, {b}")], "A B", 0.002),
    (None, ["Channel :,CH1,CH2", "Time interval :,2000.0uS,2000.0uS", "index,A,B", *rows("{k},{a},{b}")], "A B", 0.002),
    (None, ["# sampling period (ms): 2", *rows("{a} {b}")], "x1 x2", 0.002),
    (None, ["Sampling rate: 0.5 kHz", "A;B", *rows("{a};{b}")], "A B", 0.002),
    ("serial monitors", rows("10:00:0{t:.3f} -> {a},{b}"), "x2 x3", 0.002),
]


@pytest.mark.parametrize(
    ("layout", "lines", "names", "dt"), EXPORTS, ids=lambda own: own if isinstance(own, str) else ""
)
def test_an_export_reads_right(layout, lines, names, dt, read):
    found = read(lines, **({} if dt else {"date_format": "%m/%d/%y"}))
    assert (found.names, found.dt) == (tuple(names.split("," if "," in names else " ")), pytest.approx(dt or 10))
    assert_allclose(found.runs, [VALUES])
    assert [note for note in found.notes if "layout" in note] == (
        [f"Read in the layout of {layout}."] if layout else []
    )


@pytest.mark.parametrize(
    ("setting", "dt"),
    [
        ("Sample Rate: 10 sec", 10),
        ("Sampling rate: 100 ms", 0.1),
        ("Sample rate,1000", 1e-3),
        ("Sample rate: 44 100 Hz", 1 / 44_100),
        ("Sample rate: 10,000 Hz", 1e-4),
        ("Time interval:,2.5uS", 2.5e-6),
        ("Time period: 1990-2020", 1),
        ("Sampling period: 12 March 2019 to 3 May", 1),
        ("Ts = 350 K", 1),
    ],
)
@pytest.mark.parametrize("lines", [["A,B", *rows("{a},{b}")], ["A", *rows("{a}")]])
def test_an_interval_above_the_table(setting, dt, lines, read):
    assert read([setting, *lines]).dt == pytest.approx(dt)


def test_every_layout_is_tested_and_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs" / "input.md").read_text(encoding="utf-8")
    assert {layout.name for layout in LAYOUTS} == {export[0] for export in EXPORTS} - {None}
    assert [layout.name for layout in LAYOUTS if f"| {layout.name} |" not in manual] == []
