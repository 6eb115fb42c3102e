"""
A Pipeline on a table with text and gaps
========================================

Pass the Pipeline and the raw table. One-hot columns fold back into their source, thresholds are in the
table's units, and the imputer reads as "or missing".
"""

import matplotlib.pyplot as plt
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import treeviz

X, y = treeviz.datasets.load_credit()
text = list(X.select_dtypes(exclude="number"))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
columns = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), text), remainder=make_pipeline(SimpleImputer(), StandardScaler())
)
model = make_pipeline(columns, RandomForestClassifier(min_samples_leaf=5, random_state=0)).fit(X_train, y_train)

fig = treeviz.plot_report(
    model, X_test, y_test, train=(X_train, y_train), target="bad", features=["Income", "Seniority", "Job"]
)
plt.show()
