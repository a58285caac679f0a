"""Metrics and logs."""

import json
import logging
import math
from unittest.mock import Mock

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.server.harness import make_key, server_process
from troth import InvalidInput, Memory, StoreError, TrothError, Unavailable
from troth_server._logs import JsonFormatter

SECRET = "kumquat"


def samples(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {
        (sample.name, *sample.labels.values()): sample.value for one in families for sample in one.samples
    }


def test_metrics_count_outcomes_latency_and_the_queue_of_every_tenant(http, url, engine, memory):
    memory.set("user", "plan", SECRET)
    held = memory.set("user", "plan", "Free", origin="inferred").changes[0]
    with Memory(url, api_key=make_key(engine, tenant="globex"), user_id=SECRET) as other:
        other.set("user", "city", "Leeds", source="crm")
        other.set("user", "city", "York")
    http.get(f"/{SECRET}")

    found = samples(http)
    assert found["troth_outcomes_total", "set", "added"] == 2
    assert found["troth_outcomes_total", "set", "pending"] == 1
    assert found["troth_requests_total", "/v1/set", "200"] == 4
    assert found["troth_requests_total", "unmatched", "404"] == 1
    assert found["troth_request_duration_seconds_count", "/v1/set"] == 4
    assert (found["troth_queue_depth", "pending"], found["troth_queue_depth", "contested"]) == (1, 2)
    assert found["troth_queue_age_seconds",] > 0
    assert found["troth_cache_hits_total",] > found["troth_cache_evictions_total",] == 0
    assert SECRET not in str(found)
    assert "globex" not in str(found)

    memory.reject(held.id)
    assert samples(http)["troth_queue_depth", "pending"] == 0


def test_metrics_take_an_auditors_or_an_admins_key(http, engine):
    def status(key):
        return http.get("/metrics", headers={"Authorization": f"Bearer {key}"}).status_code

    assert [status("wrong"), status(make_key(engine, "agent")), status(make_key(engine, "auditor"))] == [
        401,
        403,
        200,
    ]
    assert status(make_key(engine, "auditor", name="narrow", users=["ann"])) == 403


def test_metrics_are_still_served_when_the_queue_cannot_be_read(http, engine, monkeypatch):
    monkeypatch.setattr(engine, "tenants", Mock(side_effect=StoreError("disk error")))
    assert math.isnan(samples(http)["troth_queue_depth", "pending"])


def test_a_failing_store_is_named_in_the_log_and_not_to_a_stranger(http, engine, monkeypatch, caplog):
    monkeypatch.setattr(engine, "authenticate", Mock(side_effect=Unavailable("db.internal is down")))
    response = http.post("/v1/users")
    assert (response.status_code, "db.internal" in response.text) == (503, False)
    assert "db.internal" in caplog.text


def test_the_log_is_json_with_request_ids_and_no_remembered_value(tmp_path):
    with Memory(tmp_path / "memory.db") as local:
        key = local.create_key("bot", "agent").secret
    with server_process(tmp_path / "memory.db") as server:
        with Memory(server.url, api_key=key, user_id=SECRET) as memory:
            memory.remember(f"I live in {SECRET}.")
            memory.add(SECRET, SECRET, SECRET)
            with pytest.raises(InvalidInput, match=SECRET):
                memory.set(SECRET, SECRET, SECRET)
        for path, request_id in [(f"/review/user?user={SECRET}", "trace-1"), (f"/{SECRET}", f"{SECRET} jam")]:
            httpx.get(server.url + path, headers={"X-Request-ID": request_id}, trust_env=False)
        server.process.terminate()
        server.process.wait()
        log = server.log
    requests = [line for line in log if line["message"] == "request"]
    assert len({line["request_id"] for line in requests}) == 5
    assert requests[2].items() >= {"route": "/v1/set", "key": "bot", "error": "InvalidInput"}.items()
    assert requests[3]["request_id"] == "trace-1"
    assert SECRET not in json.dumps(log)
    assert key not in json.dumps(log)


def test_an_unexpected_error_is_logged_by_its_place_and_never_by_its_message(
    memory, engine, monkeypatch, caplog
):
    monkeypatch.setattr(engine, "run", lambda *args, **kwargs: {}[SECRET])
    with pytest.raises(TrothError, match="its log has request") as failure:
        memory.recall()
    logging.getLogger("some.library").warning(f"couldn't parse {SECRET}")
    logging.getLogger("troth").warning("couldn't parse %s", SECRET)
    lines = [json.loads(JsonFormatter().format(record)) for record in caplog.records]
    assert lines[0]["exception"] == "KeyError"
    assert "test_operations.py" in lines[0]["stack"][-1]
    assert SECRET not in json.dumps(lines) + str(failure.value)
