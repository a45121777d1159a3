import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

sys.path.append(str(Path(__file__).parent))
pytest_plugins = ["talker_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    folder = os.environ.get("LIPFOLD_DATA")
    if not folder:
        pytest.skip("needs the real corpora: set LIPFOLD_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def lipfold_command(tmp_path_factory):
    """Runs the command line in a process of its own, which must never show a traceback."""
    cache = tmp_path_factory.mktemp("cache")

    def run(*arguments, env=None, **options):
        result = subprocess.run(
            [sys.executable, "-m", "lipfold", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"LIPFOLD_CACHE": str(cache)} | (env or {}),
            **options,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run
