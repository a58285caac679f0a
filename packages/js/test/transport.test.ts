import { LimitExceeded, Memory, StoreError, Unavailable } from "troth";
import { expect, test } from "vitest";
import { answer, loseTheReply, neverAnswer, proxy, said, someone } from "./stage.js";

const userId = "never-reached";

test("retries reuse one idempotency key, so a lost reply writes once", async () => {
  const [direct, { url, bodies }] = [someone(), await proxy(loseTheReply, answer(503))];
  const memory = new Memory(url, { userId: direct.userId });
  expect((await memory.set("user", "plan", "Pro")).outcome).toBe("added");
  await memory.set("user", "plan", "Free");
  const [key, ...later] = bodies.map((body) => body.idempotency_key);
  expect(later.map((each) => each === key)).toEqual([true, true, false]);
  expect(await said(direct)).toEqual(["Pro", "Free"]);
});

test("on giving up, it names the key with which to repeat the write", async () => {
  const [direct, { url, bodies }] = [someone(), await proxy(...Array(4).fill(loseTheReply))];
  const error = await new Memory(url, { userId: direct.userId }).set("user", "plan", "Pro").catch((e) => e);
  expect(error).toBeInstanceOf(Unavailable);
  expect(bodies).toHaveLength(4);
  const [, idempotency_key] = error.message.match(/idempotency_key: "(.+)"/);
  expect((await direct.set("user", "plan", "Pro", { idempotency_key })).outcome).toBe("added");
  expect(await said(direct)).toEqual(["Pro"]);
});

test("what takes no key is sent again only if it can't have arrived", async () => {
  const { url, bodies } = await proxy(answer(429), loseTheReply);
  await expect(new Memory(url).createKey(crypto.randomUUID(), "reader")).rejects.toThrow(
    /may have taken effect/,
  );
  expect(bodies).toHaveLength(2);
});

test("a server that is down is unavailable, and nothing may have been stored", async () => {
  const { url, close } = await proxy();
  await close();
  const error = await new Memory(url, { userId }).remember("Hello.").catch((error) => error);
  expect(error).toBeInstanceOf(Unavailable);
  expect(error.message).toMatch(/ECONNREFUSED[^)]*\)$/);
});

test("a silent server times out", async () => {
  const { url } = await proxy(...Array(4).fill(neverAnswer));
  const error = await new Memory(url, { userId, timeoutMs: 50 }).recall().catch((error) => error);
  expect(error).toBeInstanceOf(Unavailable);
  expect(error.message).toContain("in 50 ms (timeoutMs)");
});

test.each([neverAnswer, answer(503, { "Retry-After": "4" })])(
  "an abort ends the call with its own reason, and nothing more is sent (%#)",
  async (fault) => {
    const [stop, reason] = [new AbortController(), new Error("The user left.")];
    const { url, bodies } = await proxy((...request) => {
      fault(...request);
      setTimeout(() => stop.abort(reason), 20);
    });
    await expect(new Memory(url, { userId }).recall("", { signal: stop.signal })).rejects.toBe(reason);
    expect(bodies).toHaveLength(1);
  },
);

test.each([
  [503, { "Retry-After": "60" }, Unavailable, /answered 503/],
  [413, {}, LimitExceeded, /send less/],
  [307, { Location: "/elsewhere" }, StoreError, /redirects/],
  [200, {}, StoreError, /check the URL/],
])("a proxy's %d is an error, with no retry", async (status, headers, Kind, advice) => {
  const { url, bodies } = await proxy(answer(status, headers));
  const error = await new Memory(url, { userId }).recall().catch((error) => error);
  expect([error.constructor, bodies.length]).toEqual([Kind, 1]);
  expect(error.message).toMatch(advice);
});
