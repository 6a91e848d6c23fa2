"""A pytest plugin that leaves out the tests which a file in releases/ excuses."""

import tomllib
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--excuses", type=Path, required=True, help="a file in tests/check/releases")


def _excuses(config):
    return tomllib.loads(config.getoption("excuses").read_text()).get("excused", {})


def _names(test):
    """An excuse names one case of a test, or all of them."""
    return {test.nodeid, test.nodeid.partition("[")[0]}


def pytest_report_header(config):
    return [f"excused: {name}: {reason}" for name, reason in _excuses(config).items()]


def pytest_ignore_collect(collection_path, config):
    """An excuse may also name a whole file, which is then not even imported."""
    return collection_path.name in _excuses(config) or None


# First, so that it sees the tests which -k would leave out.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session, config, items):
    excuses = _excuses(config)
    known = {path.name for path in config.rootpath.glob("test_*.py")}.union(*map(_names, items))
    faults = [f"{name} matches no test" for name in excuses if name not in known]
    faults += [f"{name} has no reason" for name, reason in excuses.items() if not reason.strip()]
    if faults:
        # As an error of collection, which xdist's workers can report and an exception they cannot.
        path = str(config.getoption("excuses"))
        session.ihook.pytest_collectreport(
            report=pytest.CollectReport(path, "failed", "\n".join(faults), []))
    config.hook.pytest_deselected(items=[test for test in items if _names(test) & excuses.keys()])
    items[:] = [test for test in items if not _names(test) & excuses.keys()]
