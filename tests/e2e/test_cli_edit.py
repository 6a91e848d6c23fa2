"""`haricot edit`, from stdin and in an editor."""

import re

import pytest

from harness.endings import fail_for_good, hold
from harness.log_folder import flip, locate, segments


@pytest.fixture
def drafts(tmp_path):
    folder = tmp_path / "my $(drafts)"
    folder.mkdir()
    return folder


@pytest.fixture
def edit(command, daemon, tmp_path, drafts):
    """Starts `haricot edit` on a terminal. Its editor is a script that has the file in $1."""
    def start_editing(job, script, server=daemon):
        (tmp_path / "editor").write_text(script)
        return command(server, EDITOR="sh editor", TMPDIR=drafts).on_terminal("edit", job)

    return start_editing


def body_of(client, job):
    return client.job(f"peek {job}").body


def test_from_stdin_byte_for_byte_or_as_an_argument(haricot, client):
    job, body = fail_for_good(client), b"\xef\xbb\xbf\0\xff\r\nkick 9\r\n"
    assert haricot("edit", job, input=body) == "Job 1 has a new body of 15 bytes.\n"
    assert body_of(client, job) == body and client.stats_job(job)["state"] == "buried"
    assert haricot.json("edit", job, "--", "-x")[0]["edited"] and body_of(client, job) == b"-x"
    assert "write `haricot edit 1 ''`" in haricot.error(2, "edit", job)
    assert "is over the 65535 bytes" in haricot.error(1, "edit", job, input=b"x" * 65536)
    assert body_of(client, job) == b"-x"
    haricot("edit", job, "")
    assert body_of(client, job) == b""


def test_the_editor_is_not_started_for_a_job_that_cannot_be_changed(edit, client, tmp_path):
    assert b"job 1 is reserved" in edit(hold(client), "touch started").finish(status=1)
    assert b"there is no job 9" in edit(9, "touch started").finish(status=1)
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize("original, script, expected", [
    (b"a\0b", 'sed -i s/b/c/ "$1"', b"a\0c"),
    (b"old", r'printf "new\n" > "$1"', b"new"),
    (b"old", r'printf "\357\273\277new\r\n" > "$1"', b"new"),
    (b"old\n", r'printf "new\n" > "$1"', b"new\n"),
    (b"old", 'stat -c %a "$1" > new && mv new "$1"', b"600")])
def test_what_an_editor_saves(edit, client, drafts, original, script, expected):
    job = client.put(original)
    assert b"has a new body" in edit(job, script).finish()
    assert body_of(client, job) == expected and not any(drafts.iterdir())


@pytest.mark.parametrize("script, status, said", [
    ('echo >> "$1"', 0, b"Job 1 is unchanged"), (': > "$1"', 2, b"the new body is empty"),
    ("no-such-editor", 1, b"exited with 127")])
def test_leaving_the_editor_changes_nothing(edit, client, drafts, script, status, said):
    job = client.put(b"old")
    assert said in edit(job, script).finish(status)
    assert body_of(client, job) == b"old" and not any(drafts.iterdir())


@pytest.mark.parametrize("meanwhile, answer, status, cause", [
    (lambda client, daemon: None, b"1", 1, b"exited with 1"),
    (lambda client, daemon: client.reserve(), b"0", 1, b"job 1 is reserved"),
    (lambda client, daemon: client.ask("delete 1"), b"0", 1, b"no job 1 any more"),
    (lambda client, daemon: client.ask("edit-job 1 1", b"x"), b"0", 1, b"another body meanwhile"),
    (lambda client, daemon: daemon.stop(), b"0", 3, b"cannot connect")],
    ids=["editor fails", "reserved", "deleted", "edited", "server stops"])
def test_what_was_typed_is_never_lost(edit, client, daemon, drafts, meanwhile, answer, status,
                                      cause):
    terminal = edit(client.put(b"old"), 'printf typed > "$1"; echo open; read end; exit $end')
    terminal.wait_for(b"open")
    meanwhile(client, daemon)
    terminal.type(answer + b"\n")
    screen = terminal.finish(status)
    [draft] = drafts.iterdir()
    assert cause in screen and draft.read_bytes() == b"typed"
    assert re.search(rb"your text is kept.*" + draft.name.encode(), screen)


def test_a_server_may_restart_while_the_editor_is_open(edit, start, binlog, tmp_path):
    daemon = start("-b", binlog, "-l", f"unix:{tmp_path}/q")
    terminal = edit(daemon.connect().put(b"old"), 'echo new > "$1"; echo open; read end', daemon)
    terminal.wait_for(b"open")
    client = daemon.crash_and_restart()
    terminal.type(b"\n")
    terminal.finish()
    assert body_of(client, 1) == b"new"


def test_a_job_whose_body_is_lost_gets_a_new_one(edit, command, start, binlog):
    daemon = start("-b", binlog, "--max-disk", "1G")
    daemon.connect().put(b"a body that is about to be damaged")
    daemon.stop()
    flip(*locate(segments(binlog), b"to be damaged"))
    daemon.start()
    assert b"body is lost" in edit(1, 'echo mended >> "$1"', daemon).finish()
    command(daemon)("retry", 1)
    assert daemon.connect().reserve().body == b"mended"
