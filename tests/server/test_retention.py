"""A server applies `keep_messages` to users who haven't been back."""

from datetime import UTC, datetime, timedelta

from tests.server.harness import make_key, serve_engine, wait_until
from troth import Memory, Policy, StoreError
from troth._engine import Engine
from troth_server import _retention


def test_old_turns_go_with_no_request_and_a_failed_pass_is_logged_and_retried(monkeypatch, caplog):
    monkeypatch.setattr(_retention, "INTERVAL", 0.01)
    monkeypatch.setattr(_retention, "RETRY_AFTER", 0.01)
    now, passes = [datetime(2026, 1, 1, tzinfo=UTC)], []
    engine = Engine.open(":memory:", clock=lambda: now[0])
    expire = engine.expire_messages

    def failing_once(should_stop):
        passes.append(now[0])
        if len(passes) == 1:
            raise StoreError("the disk is away")
        expire(should_stop)

    monkeypatch.setattr(engine, "expire_messages", failing_once)
    key = make_key(engine)
    with serve_engine(engine) as url, Memory(url, api_key=key, user_id="ann") as memory:
        memory.set_policy(Policy(keep_messages="30d"))
        memory.remember("I live in Turin. The heron was back today.")
        assert "heron" in str(memory.export(readable=True))
        now[0] += timedelta(days=31)
        wait_until(lambda: passes.count(now[0]) > 2)
        assert "heron" not in str(memory.export(readable=True, all_users=True))
        assert memory.get("user", "city").value == "Turin"
    engine.close()
    assert "past keep_messages" in caplog.text
