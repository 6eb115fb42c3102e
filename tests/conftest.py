import os
from pathlib import Path

# The models here are tiny, and thread pools in parallel test workers would only fight.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from sklearn.ensemble import RandomForestRegressor

pytest.register_assert_rewrite("habits", "manners", "oracles")
settings.register_profile(
    "treeviz", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("treeviz")


@pytest.fixture(scope="session")
def boston():
    table = pd.read_csv(Path(__file__).parent / "data" / "boston.csv")
    return table.drop(columns="MEDV"), table["MEDV"]


@pytest.fixture(scope="session")
def boston_forest(boston):
    return RandomForestRegressor(random_state=256).fit(*boston)
