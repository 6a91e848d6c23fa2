"""A folder includes only what its CMake target links. The linker cannot see that for headers."""

import re

import pytest

from harness.programs import ROOT

LISTS = [path for top in ("protocol", "storage", "binlog", "server", "client")
         for path in sorted((ROOT / top).rglob("CMakeLists.txt"))]
# A folder's target is the last that its list makes.
TARGETS = {str(path.parent.relative_to(ROOT)): made[-1] for path in LISTS
           if (made := re.findall(r"add_(?:library|executable)\(([\w-]+)\s", path.read_text()))}
LINKS = {target: libraries.split() for path in LISTS for target, libraries in
         re.findall(r"target_link_libraries\((\S+)([^)]*)", path.read_text())}
# The library has its own copy of protocol/, so that its archive stands alone.
LINKS["Haricot::client"] = ["haricot-client"]
LINKS["haricot-client"].append("haricot-protocol")
# The command has its own copy of the two files that find an error's headline.
LINKS["haricot-command-inspect"].append("haricot-text")

ONLY_IN = {
    "boost/asio": {"server", "server/net", "server/http/wire", "server/cluster/net",
                   "server/handover"},
    "cctz": {"server/calendar"},
    "nghttp2": {"server/cluster/net"},
    "boost/beast": {"server/http/wire"},
    "CLI": {"server/config", "client/command/cli"},
    "spdlog": {folder for folder in TARGETS if folder.startswith("server")},
}


def linked_by(target):
    return {target}.union(*map(linked_by, LINKS.get(target, [])))


def includes(folder):
    return {name for source in (ROOT / folder).glob("*.[ch]pp")
            for name in re.findall(r'^#include ["<](.*)/', source.read_text(), re.M)}


@pytest.mark.parametrize("folder", TARGETS)
def test_a_folder_includes_only_what_it_may(folder):
    for name in includes(folder):
        if name in TARGETS:
            assert TARGETS[name] in linked_by(TARGETS[folder]), f"{folder} includes {name}"
        for library, allowed in ONLY_IN.items():
            assert not name.startswith(library) or folder in allowed, f"{folder} includes {name}"


def test_the_engine_links_no_binlog_and_no_sockets():
    below = {folder for folder, target in TARGETS.items() if target in linked_by("haricot-engine")}
    assert below == {"protocol", "storage", "storage/text", "server/process", "server/calendar",
                     "server/commands", "server/report", "server/engine"}
