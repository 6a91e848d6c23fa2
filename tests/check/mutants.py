"""Usage: mutants.py

Shows that the cluster's simulator can fail. It takes one safeguard after another out of a copy of
the source, builds that, and requires the checker to find the promise broken."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build/mutants"
SIMULATOR = "haricot-cluster-simulator"
SEEDS = 300


class Mutant(NamedTuple):
    name: str
    file: str
    line: str
    replacement: str


MUTANTS = [
    Mutant("a commit has no guard", "server/cluster/log/appender.cpp",
           ".compare = {guard()}", ".compare = {}"),
    Mutant("an answer that changes nothing waits for no commit", "server/cluster/leader/proxy.cpp",
           "if (outcome == Outcome::local) {", "if (outcome != Outcome::change) {"),
    Mutant("a repeated round is not looked up in the notes", "server/cluster/leader/proxy.cpp",
           "if (earlier == nullptr) {", "if (true) {"),
]


def update_copy():
    """Writes only what differs, so that a second run builds little."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others",
                                      "--exclude-standard"], cwd=ROOT, text=True)
    for name in listed.split("\0"):
        source, copy = ROOT / name, COPY / name
        if source.is_file() and not (copy.exists() and copy.read_bytes() == source.read_bytes()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)


def build():
    for command in (["--preset", "seeds", "--log-level=WARNING"],
                    ["--build", "--preset", "seeds", "--target", SIMULATOR]):
        result = subprocess.run(["cmake", *command], cwd=COPY, text=True, stdout=subprocess.PIPE)
        if result.returncode != 0:
            sys.exit(result.stdout)


def simulate(seed):
    return subprocess.run([COPY / "build/seeds" / SIMULATOR, str(seed), "1"], text=True,
                          capture_output=True)


def find_broken_promise(mutant):
    """Returns a seed. One in which a node only stops or crashes does not count."""
    update_copy()
    source = (COPY / mutant.file).read_text()
    if source.count(mutant.line) != 1:
        sys.exit(f"{mutant.file} no longer has `{mutant.line}` exactly once. Update {__file__}")
    (COPY / mutant.file).write_text(source.replace(mutant.line, mutant.replacement))
    build()
    for seed in range(SEEDS):
        if finding := re.match(r"seed \d+ breaks the promise: .*", simulate(seed).stdout):
            print(f"If {mutant.name}, {finding[0]}", flush=True)
            return seed
    sys.exit(f"If {mutant.name}, none of {SEEDS} seeds notices")


def main():
    seeds = [find_broken_promise(mutant) for mutant in MUTANTS]
    update_copy()
    build()
    for seed in seeds:
        if (result := simulate(seed)).returncode != 0:
            sys.exit(f"Seed {seed} also fails with the source as it is:\n{result.stdout}")
    print("With the source as it is, those seeds pass")


if __name__ == "__main__":
    main()
