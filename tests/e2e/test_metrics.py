"""What monitoring sees: /metrics, /healthz and /readyz."""

import re
import subprocess

from harness.bulk import expect_all
from harness.programs import PROMTOOL, ROOT
from harness.small_disk import SmallDisk
from harness.waiting import wait_until
from harness.web import failed_job

ALERTS = ROOT / "docs/examples/alerts.yml"


def scrape(web):
    lines = [line.split() for line in web.get("/metrics").body.decode().splitlines()]
    samples = [(line[0], float(line[1])) for line in lines if line[0] != "#"]
    assert len(dict(samples)) == len(samples)
    return dict(samples)


def test_promtool_and_the_manual_agree_with_the_metrics(start_web, binlog):
    text = start_web("-b", binlog).get("/metrics").body.decode()
    subprocess.run([PROMTOOL, "check", "metrics"], input=text, text=True, check=True)
    subprocess.run([PROMTOOL, "check", "rules", "--lint-fatal", ALERTS], check=True)
    names = set(re.findall(r"# TYPE (\w+)", text))
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"`((?:haricot|process)_\w+)", manual)) == names
    assert set(re.findall(r"(haricot_\w+?)(?:_bucket)?\b", ALERTS.read_text())) <= names


def test_the_same_holds_for_the_metrics_that_max_disk_adds(start_web, binlog):
    def names(*flags):
        web = start_web("-b", binlog, *flags)
        text = web.get("/metrics").body.decode()
        web.daemon.stop()
        subprocess.run([PROMTOOL, "check", "metrics"], input=text, text=True, check=True)
        return set(re.findall(r"# TYPE (\w+)", text))

    usual, with_flag = names(), names("--max-disk", "1G")
    manual = (ROOT / "docs/backlog.md").read_text()
    assert set(re.findall(r"`(haricot_\w+)", manual)) - usual == with_flag - usual
    alerts = ALERTS.with_name("backlog-alerts.yml")
    subprocess.run([PROMTOOL, "check", "rules", "--lint-fatal", alerts], check=True)
    assert set(re.findall(r"haricot_\w+", alerts.read_text())) <= with_flag


def test_metrics_follow_the_jobs(start_web, binlog):
    web = start_web("-b", binlog, "-f0")
    client = web.daemon.connect()
    failed_job(client, "mail", b"12345", b"no")
    job = client.put()
    wait_until(lambda: scrape(web)['haricot_tube_next_job_wait_seconds{tube="default"}'] > 0.25,
               "the job to age")
    client.reserve()
    client.expect(f"delete {job}", "DELETED")
    samples = scrape(web)
    expected = {
        'haricot_tube_jobs{tube="mail",state="buried"}': 1, "haricot_exhausted_total": 1,
        'haricot_tube_body_bytes{tube="mail"}': 5, "haricot_puts_total": 2,
        'haricot_tube_failures_total{tube="mail"}': 1, "haricot_deletes_total": 1,
        'haricot_commands_total{command="fail"}': 1, "haricot_workers": 1,
        "haricot_job_run_seconds_count": 2, 'haricot_job_wait_seconds_bucket{le="60"}': 2}
    assert {name: samples[name] for name in expected} == expected
    assert samples['haricot_job_wait_seconds_bucket{le="0.25"}'] < 2
    assert samples["haricot_job_wait_seconds_sum"] > 0.25
    assert samples["haricot_binlog_sync_seconds_count"] >= 4


def test_a_scrape_of_many_slices_has_each_tube_once(web):
    tubes = [f"tube-{number}" for number in range(1500)]
    expect_all(web.daemon.connect(), [(f"put-with 1 tube={tube}", b"x") for tube in tubes],
               "INSERTED")
    samples = scrape(web)
    assert {samples[f'haricot_tube_jobs{{tube="{tube}",state="ready"}}'] for tube in tubes} == {1}
    assert b"haricot_tube_" not in web.get("/metrics?tubes=false").body


def assert_not_ready(web, reason, refused):
    assert refused.refusal == (503, reason)
    wait_until(lambda: web.get("/readyz").body.startswith(reason.encode()), reason)
    assert (web.get("/readyz").status, web.get("/healthz").status) == (503, 200)
    assert scrape(web)[f'haricot_refusing_puts{{reason="{reason}"}}'] == 1


def fill(web, size):
    while (response := web.post("tubes/t/jobs", bytes(size))).status == 201:
        pass
    return response


def test_not_ready_while_draining_or_out_of_memory(start_web):
    web = start_web("--max-memory", "1M")
    assert_not_ready(web, "out_of_memory", fill(web, 65535))
    web.post("tubes/t/flush?state=all")
    assert web.get("/readyz").status == 200
    web.daemon.connect().expect("drain on", "DRAINING")
    assert_not_ready(web, "draining", web.post("tubes/t/jobs"))


def test_not_ready_on_a_full_disk(tmp_path, cleanup, start_web):
    disk = SmallDisk(tmp_path / "disk", 4 << 20)
    cleanup.callback(disk.close)
    disk.take_space(leave=1 << 20)
    web = start_web("-b", disk.folder, "-s", "64K")
    assert_not_ready(web, "disk_full", fill(web, 30000))
    disk.give_space_back()
    wait_until(lambda: web.get("/readyz").status == 200, "the log to find the space")
