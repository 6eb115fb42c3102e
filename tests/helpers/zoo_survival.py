"""scikit-survival's models. They stand apart from the zoo, whose tests take y for numbers or classes."""

from sksurv.ensemble import ExtraSurvivalTrees, GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.tree import SurvivalTree
from zoo import Kind, encoded, forest


def booster(**options):
    def make(seed):
        return GradientBoostingSurvivalAnalysis(n_estimators=5, random_state=seed, **options)

    return Kind(make, "events", gaps=False)


SURVIVAL_KINDS = {
    "survival-tree": Kind(lambda seed: SurvivalTree(max_depth=3, random_state=seed), "events"),
    "survival-forest": Kind(lambda seed: forest(seed, RandomSurvivalForest), "events"),
    "survival-extra": Kind(lambda seed: forest(seed, ExtraSurvivalTrees), "events"),
    "survival-pipeline": Kind(lambda seed: encoded(forest(seed, RandomSurvivalForest)), "events", text=object),
    "survival-small": Kind(lambda seed: forest(seed, RandomSurvivalForest, low_memory=True), "events"),
    "survival-booster": booster(),
    "survival-dropout": booster(dropout_rate=0.3, subsample=0.8),
    "survival-times": booster(loss="squared"),
}
