"""How dates and durations are written: in ISO order and with the units' symbols, in every language."""

import numpy as np

from treeviz._text.number_format import MINUS, NumberFormat

_DURATION_UNITS = (("d", 86_400_000_000), ("h", 3_600_000_000), ("min", 60_000_000))  # in microseconds


def time_texts(times: np.ndarray, numbers: NumberFormat, are_ticks: bool = False) -> list[str]:
    """`times` are NumPy's, in microseconds. Ticks that all begin a month or a year are written as just that."""
    if times.dtype.kind == "m":
        return [_duration(microseconds, numbers) for microseconds in times.astype(np.int64).tolist()]
    units = ["Y", "M"] if are_ticks else []
    units += ["D", "m", "s", "ms", "us"]
    coarsest = next(unit for unit in units if (times.astype(f"datetime64[{unit}]") == times).all())
    before_clock = "\n" if are_ticks else " "
    return [str(time).replace("T", before_clock) for time in times.astype(f"datetime64[{coarsest}]")]


def _duration(microseconds: int, numbers: NumberFormat) -> str:
    """Such as "2 d 12 h"."""
    parts, rest = [], abs(microseconds)
    for symbol, size in _DURATION_UNITS:
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{numbers.integer(count)} {symbol}")
    if rest:
        parts.append(f"{numbers.fixed(rest / 1e6, 6, trim=True)} s")
    text = " ".join(parts) or "0"
    return MINUS + text if microseconds < 0 else text
