"""Unpack the C++ core's header-only dependencies from conda-forge into the folder given."""

import asyncio
import os
import sys
from pathlib import Path

import rattler

PACKAGES = {
    "cgal-cpp": ">=6.0,<7",
    "eigen": ">=3.4,<6",
    "fast_float": ">=8,<9",
    "libboost-headers": ">=1.80,<2",
    "xsimd": ">=14,<15",
}


async def fetch(prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [f"{name} {versions}" for name, versions in PACKAGES.items()],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    # The rest of the solution is run-time libraries, which the headers do not need.
    headers = [record for record in records if record.name.normalized in PACKAGES]
    await rattler.install(headers, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1])))
    # Rattler's worker threads can crash the interpreter while it shuts down.
    os._exit(0)
