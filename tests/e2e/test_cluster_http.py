"""HTTP on the nodes of a cluster: the API, the checks, the metrics, the alerts, the dashboard."""

import http.client
import re
import subprocess

import pytest
import yaml

from harness.browser import Browser
from harness.bulk import distinct_bodies, put_all
from harness.programs import PROMTOOL, ROOT
from harness.waiting import wait_until
from harness.web import Web, failed_job, read_response

ALERTS = ROOT / "docs/examples/cluster-alerts.yml"
TOKEN = "0123456789abcdef"


def scrape(web):
    """The names of the metrics, and the samples by series."""
    text = web.get("/metrics").body.decode()
    subprocess.run([PROMTOOL, "check", "metrics"], input=text, text=True, check=True)
    samples = [line.split() for line in text.splitlines() if not line.startswith("#")]
    assert len(dict(samples)) == len(samples)
    return set(re.findall(r"# TYPE (\w+)", text)), {name: float(text) for name, text in samples}


def documented_metrics():
    manual = (ROOT / "docs/cluster-monitoring.md").read_text()
    return set(re.findall(r"`((?:haricot|process)_\w+)", manual))


def test_the_api_works_through_a_follower_under_its_own_guards(start_cluster, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    cluster = start_cluster(size=0)
    cluster.add("--http-token-file", tmp_path / "token", "--http-read-only")
    leader = cluster.leader()
    web = Web(cluster.add("-z", "4M"))

    # Larger than a request to etcd may be.
    body = bytes(range(256)) * 12000
    assert web.post("tubes/a%2Fb/jobs?key=k", body).json == {"id": 1, "created": True}
    assert leader.connect().job("peek 1").body == body
    download = web.get("jobs/1/body")
    assert download.body == body
    assert download.headers["Content-Disposition"].startswith("attachment")
    assert web.request("HEAD", "jobs/1/body").headers["Content-Length"] == str(len(body))

    failed_job(leader.connect(), "mail", b"x", b"why")
    assert web.get("jobs/2").json["failure"]["error_preview"] == "why"
    assert web.request("PATCH", "tubes/mail/settings", '{"max_jobs": 1}').json["max_jobs"] == 1
    assert web.post("tubes/mail/jobs").refusal == (409, "over_limit")
    assert [tube["name"] for tube in web.pages("tubes?limit=2", "tubes")] == \
        ["a/b", "default", "mail"]
    assert web.get("server").json["read_only"] is False

    guarded, bearer = Web(leader), {"Authorization": f"Bearer {TOKEN}"}
    assert guarded.get("cluster").refusal == (401, "unauthorized")
    assert guarded.post("cluster/step-down", **bearer).refusal == (403, "read_only")
    assert guarded.get("server", **bearer).json["read_only"] is True


def test_a_flush_and_its_mark_outlast_a_step_down(start_cluster):
    cluster = start_cluster(size=1)
    assert Web(cluster.leader()).post("cluster/step-down").refusal == (409, "no_successor")
    web = Web(cluster.add())
    client = web.daemon.connect()
    # Forty slices, of which about a quarter are done when the second step-down comes.
    put_all(client, distinct_bodies(20000, 1))
    mark = web.get("tubes/default").json["mark"]
    spared = client.put()

    first = cluster.leader()
    assert web.post("cluster/step-down").status == 204
    wait_until(lambda: cluster.leader() is not first, "another leader")
    flush = web.dial(f"POST /api/v1/tubes/default/flush?state=ready&mark={mark} HTTP/1.0\r\n\r\n"
                     .encode())
    wait_until(lambda: client.stats()["current-jobs-ready"] <= 20000, "the flush to begin")
    client.expect("step-down", "STEPPED_DOWN")
    assert read_response(flush).json == {"count": 20000}
    assert [job["id"] for job in web.get("tubes/default/jobs?state=ready").json["jobs"]] == [spared]


def assert_alerts_fire(samples, folder):
    """Each rule fires alone when one figure of a healthy leader's goes wrong."""
    faults = [
        (None, "", 0),
        ("HaricotHasNoLeader", "haricot_cluster_has_leader", 0),
        ("HaricotHasTooFewNodes", 'haricot_cluster_nodes{role="follower"}', 1),
        ("HaricotNodeLags", 'haricot_cluster_node_lag_entries{node="q2"', 5000),
        ("HaricotEtcdIsUnhealthy", "haricot_etcd_healthy", 0),
        ("HaricotEtcdIsNearItsQuota", "haricot_etcd_database_bytes", 2_000_000_000),
        ("HaricotClusterIsNearlyFull", "haricot_cluster_used_bytes", 500_000_000)]
    alerts = {alert for alert, _, _ in faults if alert}
    assert set(re.findall(r"alert: (\w+)", ALERTS.read_text())) == alerts
    assert set(re.findall(r"`(Haricot\w+)", (ROOT / "docs/cluster-monitoring.md").read_text())) \
        == alerts
    tests = [{
        "interval": "1m",
        "input_series": [
            {"series": name, "values": f"{bad if alert and name.startswith(series) else good}+0x9"}
            for name, good in samples.items() if re.match("haricot_(cluster|etcd)_", name)],
        "promql_expr_test": [{
            "expr": 'count by(alertname) (ALERTS{alertstate="firing"})', "eval_time": "8m",
            "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []}],
    } for alert, series, bad in faults]
    (folder / "tests.yml").write_text(yaml.dump({"rule_files": [str(ALERTS)], "tests": tests}))
    subprocess.run([PROMTOOL, "check", "rules", "--lint-fatal", ALERTS], check=True)
    subprocess.run([PROMTOOL, "test", "rules", folder / "tests.yml"], check=True)


def test_the_metrics_fit_the_manual_and_the_alerts(cluster, web, tmp_path):
    leader, follower = Web(cluster.leader()), Web(cluster.followers()[0])
    follower.post("tubes/t/jobs", b"x")
    wait_until(lambda: leader.get("cluster").json["etcd"][0]["version"], "etcd's status")
    view = follower.get("cluster").json
    assert (view["node"], view["leader"]) == (follower.daemon.name, leader.daemon.name)
    assert sorted(node["role"] for node in view["nodes"]) == ["follower", "follower", "leader"]

    names, samples = scrape(follower)
    assert names == scrape(web)[0] | documented_metrics()
    assert samples['haricot_tube_jobs{tube="t",state="ready"}'] == 1
    assert (samples["haricot_cluster_has_leader"], samples["haricot_cluster_is_leader"]) == (1, 0)
    assert_alerts_fire(scrape(leader)[1], tmp_path)


def test_a_node_without_a_leader_says_so_and_recovers(start_cluster, own_etcd):
    etcd = own_etcd().start()
    web = Web(start_cluster("--cluster-timeout", "1", size=1, etcd=etcd).leader())
    etcd.members[0].freeze()
    wait_until(lambda: web.get("/readyz").body.startswith(b"no_leader: "), "no leader")
    assert (web.get("/readyz").status, web.get("/healthz").status) == (503, 200)
    wait_until(lambda: web.get("cluster").json["etcd"][0]["health"] == "unhealthy", "etcd's fault")
    names, samples = scrape(web)
    assert (names, samples["haricot_cluster_has_leader"]) == (documented_metrics(), 0)
    assert web.get("tubes").refusal == (503, "no_leader")
    with pytest.raises(http.client.RemoteDisconnected):
        web.post("tubes/t/jobs", b"x")

    etcd.members[0].thaw()
    wait_until(lambda: web.get("/readyz").status == 200, "a leader")
    wait_until(lambda: "haricot_jobs" in scrape(web)[0], "the queue's metrics")
    web.daemon.connect().expect("drain on", "DRAINING")
    wait_until(lambda: web.get("/readyz").body.startswith(b"draining: "), "the drain to show")


def test_the_dashboard_shows_the_cluster(start_cluster, own_etcd, cleanup):
    etcd, browser = own_etcd().start(), Browser()
    cleanup.callback(browser.driver.quit)
    cluster = start_cluster(size=2, etcd=etcd)
    leader, follower = cluster.leader().name, cluster.followers()[0]
    browser.driver.get(Web(follower).url)
    browser.wait_for("No jobs yet")
    browser.wait_for(f"node {follower.name}, leader {leader}")
    browser.click("Cluster")
    browser.find(f'//tr[@data-key="{leader}"][td="Leader"]')
    browser.find(f'//tr[@data-key="{etcd.urls}"][td="Healthy"][contains(., " of 2 GiB")]')
    browser.click("Step down")
    browser.wait_for(f"Move the lead away from {leader}?")
    browser.click("Step down")
    browser.find(f'//tr[@data-key="{follower.name}"][td="Leader"]')
    assert browser.console() == []

    browser.click("Tubes")
    browser.wait_for("No jobs yet")
    etcd.members[0].freeze()
    browser.wait_for("hears from no leader")
    browser.driver.refresh()
    browser.find(f'//tr[@data-key="{etcd.urls}"][td="Unhealthy"]')
    assert "Step down" not in browser.text()
    etcd.members[0].thaw()
    browser.wait_for("No jobs yet")
    wait_until(lambda: "hears from no leader" not in browser.text(), "the notice to go")
