import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest

from troth.kit import blocking_model, off_loop


async def name_the_loop(messages):
    return str(id(asyncio.get_running_loop()))


def test_an_async_model_runs_on_the_agents_loop():
    async def agent():
        assert await off_loop(blocking_model(name_the_loop), []) == await name_the_loop([])

    asyncio.run(agent())


def test_with_no_agent_loop_it_keeps_to_one_of_its_own():
    model = blocking_model(name_the_loop)

    async def blocking_call_inside_a_loop():
        return model([])

    assert model([]) == asyncio.run(blocking_call_inside_a_loop())


def test_waiting_models_leave_the_loops_own_threads_free():
    async def connect(messages):
        return await asyncio.to_thread(str, "connected")

    async def agents():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        calls = [off_loop(blocking_model(connect), []) for _ in range(3)]
        return await asyncio.wait_for(asyncio.gather(*calls), 20)

    assert asyncio.run(agents()) == ["connected"] * 3


def test_its_error_reaches_the_caller():
    async def refuse(messages):
        raise PermissionError("no key")

    with pytest.raises(PermissionError, match="no key"):
        asyncio.run(off_loop(blocking_model(refuse), []))


@pytest.mark.parametrize("closed", [True, False])
def test_a_call_outlives_the_loop_that_it_started_on(closed):
    started = threading.Event()

    async def hang_the_first_time(messages):
        if not started.is_set():
            started.set()
            await asyncio.Event().wait()
        return "done"

    async def agent(pool):
        context = await off_loop(copy_context)
        reply = pool.submit(context.run, blocking_model(hang_the_first_time), [])
        await asyncio.to_thread(started.wait)
        return reply

    with ThreadPoolExecutor() as pool, asyncio.Runner() as runner:
        run = asyncio.run if closed else runner.run
        assert run(agent(pool)).result(timeout=20) == "done"
