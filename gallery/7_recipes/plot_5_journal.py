"""
A six-panel journal figure
==========================

Set the size and the font as the journal asks, here 183 mm and 8 pt, and the plots follow: in panels this small they
say less, so that the data keep their room. Each returns an ordinary Axes, so panel letters and saving are plain
matplotlib. The PDF keeps its text as text.
"""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
model = treeviz.compute.prepare(forest)  # converted once, for all the panels
names = {
    "Gr_Liv_Area": "Area (ft²)",
    "Year_Built": "Year built",
    "Garage_Cars": "Garage",
    "Total_Bsmt_SF": "Basement",
    "First_Flr_SF": "First floor",
    "Year_Remod_Add": "Remodelled",
    "Lot_Area": "Lot",
    "Full_Bath": "Baths",
    "Wood_Deck_SF": "Deck",
}
words = {"feature_labels": names, "target_label": "price ($)"}

with plt.rc_context({"font.size": 8, "lines.linewidth": 1, "lines.markersize": 4, "pdf.fonttype": 42}):
    fig, axes = plt.subplot_mosaic("abc;def", figsize=(7.2, 4.8), layout="constrained")
    treeviz.plot_importances(model, X_test, y_test, ax=axes["a"], **words)
    treeviz.plot_contributions(model, X_test, kind="beeswarm", ax=axes["b"], **words)
    treeviz.plot_pdp(model, X_test, ("Gr_Liv_Area", "Year_Built"), ax=axes["c"], **words)
    treeviz.plot_contributions(model, X_test, row=0, ax=axes["d"], **words)
    treeviz.plot_pdp(model, X_test, "Gr_Liv_Area", kind="both", ax=axes["e"], **words)
    treeviz.plot_intervals(model, X_test, y_test, train=(X_train, y_train), ax=axes["f"], **words)
    for letter, ax in axes.items():
        ax.set_title(letter, loc="left", fontweight="bold")
    with tempfile.TemporaryDirectory() as folder:
        fig.savefig(Path(folder) / "figure.pdf")
plt.show()
