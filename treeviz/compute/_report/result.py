"""All that one report shows."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

from treeviz._models.outputs import ModelTarget
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._importances.result import Importances
from treeviz.compute._interactions.effects_result import Effects
from treeviz.compute._report.quality import Quality
from treeviz.compute._tree.result import TreeGraph
from treeviz.results.contributions import Contributions
from treeviz.results.intervals import Intervals


class Omission(Enum):
    """Why a question goes unanswered."""

    QUALITY_NEEDS_Y = auto()
    QUALITY_HAS_NO_LOSS = auto()
    IMPORTANCES_NEED_Y = auto()
    EFFECTS_NEED_VARIATION = auto()
    EFFECTS_NOT_WANTED = auto()
    RULES_NEED_ROWS = auto()
    ROW_NEEDS_TREES = auto()
    INTERVALS_NEED_CALIBRATION = auto()
    INTERVALS_NEED_TARGET_SCALE = auto()


@dataclass(frozen=True, kw_only=True)
class ReportData:
    """Each answer is a result, or the reason why there is none."""

    model_name: str
    targets: list[ModelTarget]
    n_rows: int
    n_sampled: int  # the rows behind the intervals and the default row
    n_shuffled: int  # those behind permutation importance
    seen_rows: SeenRows | None
    has_weights: bool
    has_offsets: bool
    has_chosen_features: bool
    row_label: Hashable
    quality: Quality | Omission
    importances: Importances | Omission
    effects: Effects | Omission
    tree: TreeGraph | Omission
    contributions: Contributions | Omission
    intervals: Intervals | Omission
