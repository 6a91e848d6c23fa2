"""The PHP programs that use real client libraries. Each takes a host and a port first."""

import json
import subprocess

from harness.programs import ROOT
from harness.waiting import PATIENCE

SCRIPTS = ROOT / "tests/e2e/php"
EXAMPLES = ROOT / "docs/examples"


def php_command(script, daemon, *arguments):
    return ["php", "-d", "display_errors=stderr", *map(str, (script, *daemon.address, *arguments))]


def run_php(script, daemon, *arguments):
    """Runs a program to its end and returns its output."""
    result = subprocess.run(php_command(script, daemon, *arguments), capture_output=True,
                            text=True, timeout=10 * PATIENCE)
    assert result.returncode == 0, result.stderr
    return result.stdout


def php_report(name, daemon, *arguments):
    """Runs one of tests/e2e/php and returns the JSON in which it tells what it saw."""
    return json.loads(run_php(SCRIPTS / name, daemon, *arguments))
