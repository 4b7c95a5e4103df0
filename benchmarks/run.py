"""Every benchmark in turn: the peers first, then each feature through each interface.

    python benchmarks/run.py [DATA]

DATA is the folder of real data sets. Without it, the benchmarks that need one are left out.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

# These would pin NumPy to slow kernels, or have every process compile its modules again.
UNFAIR = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")


def main(data=None):
    real = [data] if data else []
    environment = {name: value for name, value in os.environ.items() if name not in UNFAIR}
    with TemporaryDirectory() as scratch:
        alone = "main_job peers methods working_set growth rules library order explain items"
        runs = {name: [] for name in f"{alone} reading command studio".split()}
        runs |= dict.fromkeys(("represent", "rerank", "split", "media", "learning"), real)
        runs |= {"stream": [scratch]} | ({"rover": real, "verdict": real} if data else {})
        for name, arguments in runs.items():
            print(f"\n===== {name} =====", flush=True)
            script = Path(__file__).with_name(f"{name}.py")
            subprocess.run([sys.executable, script, *arguments], env=environment, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
