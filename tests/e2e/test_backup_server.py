"""Backups over HTTP, and what the daemon's tools make of an unfinished restore."""

from harness.bulk import assert_holds, distinct_bodies, put_all
from harness.daemon import run_to_exit
from harness.web import Web

PIECE = 256 * 1024


def download(web):
    backup, file = f"backups/{web.post('backups').json['id']}", b""
    while (piece := web.get(f"{backup}?offset={len(file)}")).body:
        assert piece.status == 200
        file += piece.body
    assert web.request("DELETE", backup).status == 204
    return file


def upload(web, file):
    restore = f"restores/{web.post('restores').json['id']}"
    assert web.post(f"{restore}?offset=0", bytes(PIECE + 1)).refusal == (413, "body_too_large")
    web = Web(web.daemon)
    for offset in range(0, len(file), PIECE):
        assert web.post(f"{restore}?offset={offset}", file[offset:offset + PIECE]).status == 204
    assert web.get("server").json["restoring"]
    return web.post(f"{restore}/end").json["count"]


def test_jobs_move_to_a_cluster_and_back_over_http(start_web, start_cluster):
    source, target = start_web(), start_web("-z", 10)
    jobs = put_all(source.daemon.connect(), distinct_bodies(1500, 400))
    node = start_cluster(size=2).followers()[0]
    assert upload(Web(node), download(source)) == len(jobs)
    assert upload(target, download(Web(node))) == len(jobs)
    assert_holds(target.daemon.connect(), jobs)


def test_check_names_an_unfinished_restore_and_salvage_keeps_it_so(start, binlog, tmp_path):
    daemon = start("-b", binlog)
    assert daemon.connect().ask("restore-begin").startswith("STARTED")
    daemon.stop()
    assert "unfinished restore" in run_to_exit("--check", binlog).stdout
    assert run_to_exit("--salvage", binlog, tmp_path / "new").returncode == 0
    salvaged = start("-b", tmp_path / "new")
    assert salvaged.connect().stats()["restoring"]
    assert "a restore is unfinished" in salvaged.log
