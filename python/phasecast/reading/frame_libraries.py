"""The frames of polars, Arrow and xarray as those of pandas."""

from typing import Any

from phasecast.errors import InputError
from phasecast.reading.column_names import names_clock


def as_pandas(data: Any, label: str) -> Any:
    """A Series or a DataFrame; None if the data have no labels."""
    if hasattr(data, "iloc"):
        return data
    library = type(data).__module__.partition(".")[0]
    if library in ("numpy", "builtins", "phasecast"):
        return None
    return _from_xarray(data, label) if library == "xarray" else _through_narwhals(data)


def _through_narwhals(data: Any) -> Any:
    """Column by column, as a whole frame converts only if pyarrow is installed."""
    import narwhals.stable.v2 as nw
    import pandas as pd

    def converted(series: Any) -> Any:
        column = pd.Series(series.to_numpy(), name=series.name or None)
        zone = getattr(series.dtype, "time_zone", None)
        return column.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else column

    found = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(found, nw.Series):
        return converted(found)
    if hasattr(found, "__arrow_c_stream__") and hasattr(found, "schema") and not isinstance(found, nw.DataFrame):
        found = nw.from_arrow(found, backend="pyarrow")
    if isinstance(found, nw.LazyFrame):
        found = found.collect()
    if isinstance(found, nw.DataFrame):
        return pd.DataFrame({series.name: converted(series) for series in found.iter_columns()})
    return None


def _from_xarray(data: Any, label: str) -> Any:
    """Time runs along the dimension with dates or a name for time, or else along the first."""
    dimensions = list(data.sizes)
    if not hasattr(data, "coords") or not dimensions:
        return None
    clocks = [
        name
        for name, own in data.coords.items()
        if own.ndim == 1 and (own.dtype.kind in "Mm" or names_clock(str(name)))
    ]
    time = (
        data[clocks[0]].dims[0] if clocks else next((own for own in dimensions if names_clock(str(own))), dimensions[0])
    )
    if clocks and time not in clocks:
        data, time = data.swap_dims({time: clocks[0]}), clocks[0]
    data = data.squeeze([own for own, size in data.sizes.items() if size == 1 and own != time])
    data = data.reset_coords(drop=True).transpose(..., time)
    if hasattr(data, "data_vars"):
        # The bounds of each time step are not variables.
        names = [name for name, own in data.data_vars.items() if time in own.dims]
        return data[[name for name in names if not str(name).endswith(("_bnds", "_bounds"))]].to_dataframe()
    if data.ndim > 2:
        raise InputError(
            f"{label} has the dimensions {', '.join(map(str, dimensions))}. Select from it until time and the "
            "variables are left, or name the variables' with to_dataset(dim=...), and the others mark runs."
        )
    return data.T.to_pandas()
