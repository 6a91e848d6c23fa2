"""The command with duplicates and kept keys."""


def test_put_says_what_became_of_a_duplicate(haricot, client):
    def put(body, *words):
        result = haricot.run("put", "t", body, "--key", "k", *words)
        assert result.stdout == b"1\n"
        return result.stderr, client.job("peek 1").body

    assert put("a", "--on-duplicate", "replace") == ("", b"a")
    for words, phrase, body in [(["b"], "nothing was added", b"a"),
                                (["c", "--on-duplicate", "replace"], "taken the new body", b"c")]:
        said, kept = put(*words)
        assert phrase in said and kept == body
    haricot("configure", "t", "on-duplicate=replace")
    assert "taken the new body" in put("d")[0]
    said, kept = put("e", "--on-duplicate", "ignore")
    assert "nothing was added" in said and kept == b"d"


def test_lines_can_be_duplicates_of_each_other(haricot):
    haricot("configure", "t", "key-by=/id", "on-duplicate=replace")
    lines = haricot.json("put", "t", "--lines", input=b'{"id":1}\n{"id":2}\n{"id":1,"v":2}\n')
    assert [(line["id"], line["existed"], line.get("replaced")) for line in lines] == [
        (1, False, None), (2, False, None), (1, True, True)]


def test_kept_keys_are_listed_and_freed(haricot, client):
    assert haricot("keys") == "No kept keys.\n"
    haricot("configure", "*", "key-ttl=2h")
    for tube, key in ("a", "7"), ("b", "-k"):
        haricot("delete", haricot("put", tube, "x", f"--key={key}").strip())
    assert [row[:2] + row[3:] for row in haricot.rows("keys")] == [
        ["TUBE", "JOB", "KEY"], ["a", "1", "7"], ["b", "2", "-k"]]
    [kept] = haricot.json("keys", "a")
    assert kept["key"] == "7" and kept["time_left_ms"] > 7_000_000
    assert haricot("put", "a", "x", "--key", "7") == "1\n"

    assert haricot("keys", "a", "--free", "7") == "The key '7' is free in a.\n"
    assert haricot("put", "a", "x", "--key", "7") == "3\n"
    assert "keeps no key '7'" in haricot.error(1, "keys", "a", "--free", "7")
    assert haricot.json("keys", "b", "--free=-k")[0]["freed"]


def test_keys_goes_through_the_pages_up_to_its_limit(haricot, client):
    for number in range(1100):
        client.send(f"keep-key t key={number} ttl=1h")
    assert all(client.read_status().startswith("INSERTED") for _ in range(1100))
    assert len({line["key"] for line in haricot.json("keys")}) == 1100
    assert len(haricot.json("keys", "t", "--limit", 1001)) == 1001


def test_no_repair_loses_a_job_to_key_by(haricot, client):
    haricot("configure", "*", "history=1h")
    for tube in "a", "a", "b":
        client.put_with(b"same", f"tube={tube} state=buried")
    haricot("configure", "*", "key-by=body", "key-ttl=1h", "on-duplicate=replace")
    assert haricot("put", "b", "same") == "4\n"
    haricot("move", 1, "--to", "b")
    haricot("move", "a", "--to", "b", "--yes")
    haricot("edit", 3, "same")
    haricot("retry", "--all")
    assert client.stats_tube("b")["current-jobs-ready"] == 4

    haricot("work", "b", "--stop-when-empty", "--", "true")
    assert haricot.json("retry", 4, "--again")[0]["rerun_as"] == 5
    assert client.stats_job(5)["state"] == "ready"
