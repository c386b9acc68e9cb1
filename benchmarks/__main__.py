import compileall
import subprocess
import sys
from pathlib import Path

# As pip does on installing, in case this Python is set to keep no bytecode.
compileall.compile_dir(Path(__file__).parents[1] / "pipeline", quiet=1)

for name in (
    "build",
    "chat",
    "small",
    "store",
    "features",
    "word_errors",
    "models",
    "drivers",
    "questionnaire",
    "trial",
    "labelling",
    "label_accuracy",
    "report",
    "airflow_build",
    "interfaces",
):
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
