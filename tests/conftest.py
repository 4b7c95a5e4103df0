import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Tests run on every core already, where BLAS's own threads would only wait for one another.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real test data, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets (../shared/data) are absent")
    return folder


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Keeps the features of test images and songs out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DDPREF_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
