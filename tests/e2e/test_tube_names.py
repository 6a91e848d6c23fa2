"""A tube's name is quoted in stats only where YAML 1.1 or 1.2 would misread it."""

import itertools
import random
import re

import yaml

from harness.connection import frame
from harness.php import php_report

YAML_1_1 = [
    "y|Y|yes|Yes|YES|n|N|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF",
    "null|Null|NULL",
    "[-+]?(0b[01_]+|0[0-7_]+|0|[1-9][0-9_]*|0x[0-9a-fA-F_]+)",
    # The published pattern has points in the fraction, and the examples beside it underscores.
    r"[-+]?([0-9][0-9_]*)?\.([0-9.]*|[0-9_]*)([eE][-+][0-9]+)?",
    r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    r"\d{4}-\d\d-\d\d",
]
YAML_1_2 = [
    "[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
]
NOT_TEXT = re.compile("|".join(YAML_1_1 + YAML_1_2))


def names():
    """All short ones from the characters of numbers, and random ones from pieces of each type."""
    generator = random.Random(12)
    words = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan"]
    pieces = [*"0011789..__++-eExXbofA/;$()", "0x", "0b", "0o", "e+", "e-", "2024", "-01", "-31"]
    found = {"".join(each) for size in (1, 2, 3)
             for each in itertools.product("019._+e", repeat=size)}
    found |= {"".join(generator.choices(pieces, k=generator.randint(2, 5))) for _ in range(2000)}
    found |= {sign + "".join(each) for word in words for sign in ("", "+")
              for each in itertools.product(*zip(word, word.upper()))}
    return sorted(name for name in found | {"2024-01-31", "2024-1-31"} if name[0] != "-")


def test_a_name_is_quoted_if_and_only_if_yaml_would_misread_it(client):
    every, lines = names(), []
    for first in range(0, len(every), 100):
        batch = every[first:first + 100]
        client.write(b"".join(frame(f"use {name}") + frame(f"stats-tube {name}") for name in batch))
        for name in batch:
            assert client.read_reply().status == f"USING {name}"
            lines.append(client.read_reply().data.decode().splitlines()[1])
    assert lines == [f'name: "{name}"' if NOT_TEXT.fullmatch(name) else f"name: {name}"
                     for name in every]
    read = yaml.safe_load("".join(f"- {line}\n" for line in lines))
    assert [entry["name"] for entry in read] == every


def test_pheanstalk_gets_back_the_name_that_it_gave(daemon):
    tubes = ["2fa", "_low", "3d.render", "$sys", "(a)", "/jobs/1", "1-high", "+x", ".hidden"]
    assert php_report("tube_names.php", daemon, *tubes) == [[tube, tube] for tube in tubes]
