"""
A Pipeline on a raw table
=========================

Pass the Pipeline and the table as you hold it, text and missing values included. One-hot columns fold back into
their source, and thresholds are in the table's units, although the tree saw scaled numbers. The imputer reads as
"or missing".
"""

import matplotlib.pyplot as plt
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treeviz

X, y = treeviz.datasets.load_credit()
text = list(X.select_dtypes(exclude="number"))
numbers = make_pipeline(SimpleImputer(), StandardScaler())
columns = make_column_transformer((OneHotEncoder(), text), remainder=numbers)
model = make_pipeline(columns, DecisionTreeClassifier(max_leaf_nodes=7, random_state=0)).fit(X, y)

fig, ax = plt.subplots(figsize=(9, 5), layout="constrained")
treeviz.plot_tree_graph(model, X, ax=ax)
plt.show()
