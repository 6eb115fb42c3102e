"""
A two-column journal figure
===========================

Set the size and the font as the journal asks, here 183 mm and 7 pt, and the plots follow. Each returns an ordinary
Axes, so panel letters and saving are plain matplotlib. The PDF keeps its text as text.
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
    "Gr_Liv_Area": "Living area (ft²)",
    "Year_Built": "Year built",
    "Garage_Cars": "Garage places",
    "Total_Bsmt_SF": "Basement (ft²)",
    "First_Flr_SF": "First floor (ft²)",
    "Year_Remod_Add": "Year remodelled",
    "Lot_Area": "Lot (ft²)",
}
style = {"feature_labels": names, "target_label": "price", "value_format": lambda dollars: f"${dollars / 1000:,.0f}k"}
mm = 1 / 25.4

with plt.rc_context({"font.size": 7, "lines.linewidth": 1, "lines.markersize": 4, "pdf.fonttype": 42}):
    fig, axes = plt.subplot_mosaic("ab;cd", figsize=(183 * mm, 115 * mm), layout="constrained")
    treeviz.plot_importances(model, X_test, y_test, method="permutation", scoring="r2", top=6, ax=axes["a"], **style)
    treeviz.plot_pdp(model, X_test, "Gr_Liv_Area", ax=axes["b"], **style)
    treeviz.plot_contributions(model, X_test, row=0, top=5, ax=axes["c"], **style)
    treeviz.plot_intervals(model, X_test, y_test, train=(X_train, y_train), ax=axes["d"], **style)
    for letter, ax in axes.items():
        ax.set_title(letter, loc="left", fontweight="bold")
    with tempfile.TemporaryDirectory() as folder:
        fig.savefig(Path(folder) / "figure.pdf")
plt.show()
