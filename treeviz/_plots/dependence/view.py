"""The drawing options that are particular to `plot_pdp`."""

from dataclasses import dataclass

from treeviz import _checks as checks


@dataclass(frozen=True, kw_only=True)
class View:
    """Which layers a picture of one feature has."""

    kind: str = "average"
    smooth: bool = False
    band: bool = False
    rug: bool | None = None  # if the user does not say, a curve has one
    has_keys_for_y: bool = True  # the legend tells the model's marks from y's; if not, the axis label does

    def __post_init__(self) -> None:
        checks.one_of("kind", self.kind, ("average", "individual", "both"))
        for argument, value in (("band", self.band), ("rug", self.rug)):
            if value not in (True, False, None):
                raise TypeError(f"{argument} must be True or False, got {value!r}")

    @property
    def shows_average(self) -> bool:
        return self.kind != "individual"

    @property
    def shows_individuals(self) -> bool:
        return self.kind != "average"

    @property
    def has_rug(self) -> bool:
        return self.rug is None or self.rug

    @property
    def curves_argument(self) -> str:
        """What asked for the rows' own curves, for an error."""
        return f"kind={self.kind!r}" if self.shows_individuals else "band=True"

    @property
    def needs_curves(self) -> bool:
        return self.shows_individuals or self.band
