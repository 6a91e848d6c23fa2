"""Rules in the config file: as people save them, and with each kind of mistake."""

import re

import pytest

from harness.daemon import run_to_exit
from harness.programs import ROOT
from harness.rights import AT_BANK, AT_NOWHERE, AT_SHOP, Caller, config, rule, tls_flags, token_file
from harness.web import HTTP

BAD_USAGE = 2

CLEAN = """\
# Two tenants
max-memory = "64M"

[[access]]
name = "shop"
networks = ["127.0.0.2/32", "::1"]
tubes = ["Mail", "shop-*"]
may = ["put", "work"]

[[access]]
name = "bank"
networks = ["127.0.0.3"]
tubes = ["007"]
may = ["inspect"]
"""

AS_SAVED = {
    "clean": CLEAN,
    "crlf-and-bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no-last-line-end": CLEAN.rstrip(),
    "indents-and-comments": CLEAN.replace("\n", ' # it\'s "so", [[really]]\n\t '),
    "blanks": CLEAN.replace("[[access]]", "[[ access ]]").replace('["', '[ " ').replace(" = ", "="),
    "single-quotes": CLEAN.replace('"', "'"),
    "an-entry-on-each-line": CLEAN.replace('["', '[\n  "').replace('"]', '",\n]'),
    "a-text-for-a-list-of-one": re.sub(r'\[("[^",]*")\]', r"\1", CLEAN),
    "letter-case": CLEAN.replace("may", "May").replace("put", "PUT").replace("tubes", "TUBES"),
    "a-right-twice": CLEAN.replace('"put"', '"work", "put", "put"'),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_rules_as_people_save_them(start, tmp_path, form):
    daemon = start(*HTTP, *config(tmp_path, AS_SAVED[form]))
    assert [Caller(daemon, source).get("server").json["rights"] for source in (AT_SHOP, AT_BANK)] \
        == [{"rule": "shop", "may": ["put", "work"], "tubes": ["Mail", "shop-*"]},
            {"rule": "bank", "may": ["inspect"], "tubes": ["007"]}]
    assert daemon.connect(source=AT_SHOP).stats()["max-memory"] == 64 << 20
    assert not daemon.connect(source=AT_NOWHERE).is_served()


def second_rule(**lines):
    """A file whose second rule begins at line 5. The first of `lines` is line 6."""
    keys = lines | {key: value for key, value in
                    {"name": '"b"', "tubes": '"b"', "may": '"put"'}.items() if key not in lines}
    return '[[access]]\nname = "a"\ntubes = "a"\nmay = "put"\n[[access]]\n' + "".join(
        f"{key} = {value}\n" for key, value in keys.items() if value is not None)


# The file, the line that the message names, and what else it names.
FAULTS = {
    **{f"no-{key}": (second_rule(**{key: None}), 5, key) for key in ("name", "tubes", "may")},
    **{f"empty-{key}": (second_rule(**{key: "[]"}), 6, key)
       for key in ("tubes", "may", "networks", "listeners", "certificates", "users")},
    **{f"blank-{key}": (second_rule(**{key: '" "'}), 6, key)
       for key in ("name", "tubes", "networks", "certificates", "users", "token-file")},
    "a-name-twice": (second_rule(name='"a"'), 5, "name"),
    "a-long-name": (second_rule(name=f'"{"n" * 65}"'), 6, "64"),
    "a-name-with-a-line-end": (second_rule(name=r'"a\nb"'), 6, "name"),
    "two-names": (second_rule(name='["b", "c"]'), 6, "name"),
    "a-misspelt-key": (second_rule(network='"127.0.0.1"'), 6, "network"),
    "a-key-twice": (second_rule(may='"put"', MAY='"operate"'), 7, "may"),
    "a-flag-after-a-rule": (second_rule(**{"max-memory": '"2G"'}), 6, "max-memory"),
    "an-unknown-right": (second_rule(may='["put", "admin"]'), 6, "admin"),
    "rights-in-one-text": (second_rule(may='"put, work"'), 6, "put, work"),
    "a-switch-for-a-right": (second_rule(may="true"), 6, "may"),
    "a-star-in-front": (second_rule(tubes='"*-mail"'), 6, "*-mail"),
    "two-stars": (second_rule(tubes='"shop-**"'), 6, "shop-**"),
    "a-long-tube": (second_rule(tubes=f'"{"t" * 200}*"'), 6, "tubes"),
    "many-tubes": (second_rule(tubes=str([f"t{number}" for number in range(257)])), 6, "256"),
    "a-list-in-a-list": (second_rule(tubes='[["a"]]'), 6, "tubes"),
    "a-table-for-a-list": (second_rule(networks='{a = "10.0.0.1"}'), 6, "networks"),
    "a-short-network": (second_rule(networks='"10.0/8"'), 6, "10.0/8"),
    "a-host-for-a-network": (second_rule(networks='"localhost"'), 6, "localhost"),
    "a-listener-without-a-port": (second_rule(listeners='"127.0.0.1"'), 6, "127.0.0.1"),
    "a-listener-at-port-0": (second_rule(listeners='"127.0.0.1:0"'), 6, "127.0.0.1:0"),
    "a-certificate-without-a-ca": (second_rule(certificates='"ada"'), 5, "tls-client-ca"),
    "an-unknown-user": (second_rule(users='"no-such-user"'), 6, "no-such-user"),
    "a-user-id-that-would-wrap": (second_rule(users="4294967296"), 6, "4294967296"),
    "a-negative-user-id": (second_rule(users="-1"), 6, "-1"),
    "a-missing-token": (second_rule(**{"token-file": '"/nonexistent"'}), 5, "/nonexistent"),
    "an-empty-token": (second_rule(**{"token-file": '"/dev/null"'}), 5, "16"),
    "one-pair-of-brackets": ('\n[access]\nname = "a"\ntubes = "a"\nmay = "put"\n', 2, "[[access]]"),
    "a-misspelt-table": ('\n[[acess]]\nname = "a"\ntubes = "a"\nmay = "put"\n', 2, "acess"),
    "an-empty-table": ("\n[[access]]\n", 2, "name"),
    "an-empty-list-of-rules": ("\naccess = []\n", 2, "access"),
    "a-table-in-a-rule": (second_rule() + '[access.networks]\na = "10.0.0.1"\n', 9, "networks"),
    # Release 0.1.0 read these forms, but no rules.
    "a-key-that-is-not-toml": (CLEAN.replace('"64M"', "64M"), 2, "must be TOML"),
    "lines-that-end-in-cr": (CLEAN.replace("\n", "\r"), 1, "must be TOML"),
    "many-rules": ("".join(rule(f"r{number}", "a", "put") for number in range(1001)), 4001, "1000"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_check_names_the_fault_in_a_rule(tmp_path, fault):
    text, line, named = FAULTS[fault]
    result = run_to_exit(*config(tmp_path, text), "--check-config")
    assert result.returncode == BAD_USAGE
    place, _, message = result.stderr.partition(f"haricot.toml, line {line}:")
    assert named in message.replace("1,000", "1000").replace("MAY", "may"), place + message


@pytest.mark.parametrize("fault", ["an-unknown-right", "a-missing-token", "an-unknown-user"])
def test_a_start_fails_as_the_check_does(tmp_path, fault):
    text, line, named = FAULTS[fault]
    result = run_to_exit(*config(tmp_path, text))
    assert result.returncode == BAD_USAGE
    assert named in result.stderr.partition(f"haricot.toml, line {line}:")[2], result.stderr


def test_the_limits_can_be_reached(start, tmp_path):
    tubes = [f"t{number}-{'x' * 190}*" for number in range(256)]
    daemon = start(*config(
        tmp_path, *(rule(f"r{number}", "a", "put", networks=AT_BANK) for number in range(999)),
        rule("n" * 64, tubes, "put")))
    assert daemon.connect().put_with(b"x", f"tube={tubes[-1][:-1]}") == 1


def test_the_packaged_example_is_valid(tmp_path, certificates):
    text = (ROOT / "packaging/haricot.toml").read_text()
    example = re.sub(r"(?m)^#(  |$)", "", text[text.index("#  [[access]]"):])
    assert example.count("\n[[access]]") >= 1
    example = example.replace("/etc/haricot/shop.token", str(token_file(tmp_path, "t" * 16)))
    result = run_to_exit(*config(tmp_path, example), *tls_flags(certificates), "--check-config")
    assert result.returncode == 0, result.stderr
