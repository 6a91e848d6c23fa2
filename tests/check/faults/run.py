"""Usage: run.py LOAD_PROGRAM COUNT [SEED]

Brings about COUNT faults on three real nodes and members, while the load program runs its clients
against them. That program then checks their histories. tests/e2e must be on the module path."""

import contextlib
import itertools
import random
import shutil
import statistics
import subprocess
import sys
import time

from faults import FAULTS
from growth import check_growth
from harness.programs import ROOT
from machines import Machines

FOLDER = ROOT / "build/faults"
# Longer than the checker lets a lost node's jobs stay reserved.
LONG_LOSS = 8


def let_it_last(machines, dice, allowance):
    if allowance.length is not None:
        time.sleep(allowance.length)
    elif dice.random() < 0.15:
        # It is healed while the others are still finding out.
        time.sleep(dice.uniform(0, 1.2))
    else:
        for node in set(machines.nodes) - set(allowance.lost):
            machines.await_service(node)
        time.sleep(LONG_LOSS if allowance.is_total and dice.random() < 0.08 else dice.uniform(0, 1))


def run_fault(machines, dice, name, strike):
    """Returns its line for the load program."""
    moments = [time.monotonic_ns()]
    allowance = strike(machines, dice)
    moments.append(time.monotonic_ns())
    let_it_last(machines, dice, allowance)
    moments.append(time.monotonic_ns())
    machines.heal()
    moments.append(time.monotonic_ns())
    lost = "".join(str(int(node in allowance.lost)) for node in reversed(machines.nodes))
    numbers = (allowance.is_total, allowance.pause * 1e9, allowance.leaves_majority,
               allowance.times_out, *moments)
    return f"{lost} {' '.join(str(int(number)) for number in numbers)} {name}\n"


def report(names, pauses):
    print(f"\n{'Seconds without service':<28}{'count':>8}{'median':>8}{'worst':>8}")
    for kind in dict(FAULTS):
        if own := [pause for name, pause in zip(names, pauses) if name == kind]:
            print(f"{kind:<28}{len(own):8}{statistics.median(own):8.2f}{max(own):8.2f}")
    print("Where no majority was left, it is the time from the healing to the first put.")


def run_faults(machines, cleanup, program, count, seed):
    """Returns whether the promise was kept."""
    dice = random.Random(seed)
    rounds = (dice.sample(FAULTS, len(FAULTS)) for _ in itertools.count())
    plan = list(itertools.islice(itertools.chain.from_iterable(rounds), count))
    load = subprocess.Popen([program, str(seed), *(str(node.port) for node in machines.nodes)],
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    cleanup.callback(load.kill)
    lines = []
    for number, (name, strike) in enumerate(plan, 1):
        time.sleep(dice.uniform(0.2, 0.5))
        if load.poll() is not None:
            return False
        print(f"{number:4} of {count}: {name}", flush=True)
        lines.append(run_fault(machines, dice, name, strike))
    pauses, _ = load.communicate("".join(lines))
    report([name for name, _ in plan], [float(pause) for pause in pauses.split()])
    return load.returncode == 0


def main(program, count, seed=None):
    seed = random.randrange(1 << 32) if seed is None else int(seed)
    print(f"The seed is {seed}, and the logs are in {FOLDER}")
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with contextlib.ExitStack() as cleanup:
        machines = Machines(FOLDER, cleanup)
        machines.heal()
        is_kept = run_faults(machines, cleanup, program, int(count), seed)
        return check_growth(machines) and is_kept


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or not all(each.isdecimal() for each in sys.argv[2:]):
        sys.exit(__doc__)
    sys.exit(not main(*sys.argv[1:]))
