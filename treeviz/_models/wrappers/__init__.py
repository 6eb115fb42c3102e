"""scikit-learn's meta-estimators: what lies between the user's model and the trees inside it."""
