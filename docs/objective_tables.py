"""Writes the manual's tables of objectives from the table in the code."""

from treeviz._models import links
from treeviz._models.objectives import OBJECTIVES, Objective
from treeviz.results.measure import Quantity

# Any other quantity or loss goes by its own name.
WORDS = {
    "value": "the target",
    "share": "share of rows",
    "anomaly": "anomaly score",
    "brier": "Brier score",
    "cox": "Cox",
    "aft": "AFT",
}
LINKS = {
    links.IDENTITY: "",
    links.EXP: "log",
    links.SIGMOID: "logit",
    links.SOFTMAX: "softmax",
    links.SOFTPLUS: "softplus",
    links.STEP: "step",
    links.MEAN_AND_VARIANCE: "log, for the variance",
}
HEADER = "| Objective | Shown as | Link | Range | Default loss |\n|---|---|---|---|---|"


def objective_tables() -> str:
    """A Markdown section for each family of models."""
    sections = [
        "\n".join([f"### {family.value}\n", HEADER, *map(table_row, objectives)])
        for family, objectives in OBJECTIVES.items()
    ]
    return "\n\n".join(sections) + "\n"


def table_row(objective: Objective) -> str:
    meaning = objective.meaning
    names = ", ".join(f"`{name}`" for name in objective.names.split())
    is_mean = meaning.quantity is Quantity.VALUE and meaning.is_mean
    shown_as = "the target's mean" if is_mean else words(meaning.quantity)
    if objective.second_meaning:
        shown_as += f", and its {words(objective.second_meaning.quantity)}"
    lowest, highest = meaning.support
    support = f"{lowest:g} to {highest:g}".replace("-inf to inf", "").replace("to inf", "and up").replace("-", "−")
    link = "half logit" if objective.names == "exponential" else LINKS[objective.link]
    return f"| {names} | {shown_as} | {link} | {support} | {words(meaning.loss.kind)} |"


def words(name: str) -> str:
    return WORDS.get(name, name.replace("_", " "))
