import http.server
import os
import subprocess
import sys
import threading

import polars as pl
import pytest

from ddpref import InputError
from ddpref.columns import minilm


@pytest.fixture(scope="module", autouse=True)
def cached():
    try:
        minilm.embed(pl.Series(["a"]))
    except InputError as error:
        pytest.skip(str(error))


def test_a_cached_model_makes_no_request():
    asked = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

        do_GET = do_HEAD

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        place = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "no_proxy": "127.0.0.1"}
        code = "import polars, ddpref.columns.minilm as m; m.embed(polars.Series(['a dog']))"
        done = subprocess.run([sys.executable, "-c", code], env=os.environ | place)
        hub.shutdown()
    assert (asked, done.returncode) == ([], 0)


def test_only_the_start_of_a_long_text_counts():
    start = "dog " * 254
    short, long, other = minilm.embed(pl.Series([start, start + "tax", start[4:] + "tax"]))
    assert short == pytest.approx(long, abs=1e-6) and short != pytest.approx(other, abs=1e-4)
