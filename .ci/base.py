"""Run by a base install, in a folder that holds only the examples: the main job, and the studio."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.request import Request, urlopen

EXTRAS = "PIL sklearn av tinytag onnxruntime tokenizers dask matplotlib pandas pyarrow".split()  # noqa: SIM905
present = [name for name in EXTRAS if find_spec(name)]
assert not present, f"the base install pulled in {present}"

ddpref, songs = Path(sys.executable).with_name("ddpref"), "examples/songs.csv"
like = ["--like", "examples/morning.csv", "-k", "8", "--json", "--report", "report.html"]
picked = json.loads(subprocess.check_output([ddpref, "select", songs, *like]))
assert len(set(picked["indices"])) == 8
assert picked["rows"][0]["artist"].split()[0] in Path("report.html").read_text(encoding="utf-8")

command = [ddpref, "studio", songs, "--pref", "examples/taste.toml", "--no-browser"]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as studio:
    try:
        lines = (re.search(r"http://127\.0\.0\.1:\S+", line) for line in studio.stderr)
        address = next(filter(None, lines))[0]
        assert b"<title>" in urlopen(address).read()
        assert urlopen(f"{address}static/main.js").read()
        view = Request(f"{address}api/view", b"{}", {"Content-Type": "application/json"})
        assert "tempo" in json.dumps(json.load(urlopen(view)))
    finally:
        studio.terminate()
