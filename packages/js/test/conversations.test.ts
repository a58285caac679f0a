import { Denied, InvalidInput, Memory, NotFound, type Policy, type StoredMessage } from "troth";
import { expect, test } from "vitest";
import { SERVER, someone } from "./stage.js";

const texts = (turns: Pick<StoredMessage, "text">[]) => turns.map(({ text }) => text);

async function twoThreads() {
  const memory = someone();
  const chat = [
    { role: "user", content: "I live in Turin.", name: "Ines" },
    { role: "assistant", content: "Try the market on Saturday." },
  ];
  await memory.remember(chat, { thread: "home", said_at: "2026-03-01T09:00:00+01:00" });
  await memory.remember("I work at Norvik.", {
    thread: "job",
    metadata: { via: "mail" },
    said_at: "2026-04",
  });
  return memory;
}

test("both sides are stored whole, and listed by thread, time or metadata", async () => {
  const memory = await twoThreads();
  expect(await memory.messages("home")).toMatchObject([
    { role: "user", speaker: "Ines", said_at: "2026-03-01T09:00:00+01:00", changes: [{ value: "Turin" }] },
    { role: "assistant", text: "Try the market on Saturday.", changes: [] },
  ]);
  for (const filter of [{ since: "2026-04" }, { metadata: { via: "mail" } }]) {
    expect(texts(await memory.messages(undefined, filter))).toEqual(["I work at Norvik."]);
  }
});

test("a dry run says why a turn gives no fact, and stores nothing", async () => {
  const memory = someone();
  const { turns } = await memory.remember("Where is Turin?", { dry_run: true });
  expect(turns).toEqual([{ id: null, role: "user", reason: expect.stringContaining("question") }]);
  expect(await memory.messages()).toEqual([]);
});

test("undo brings the earlier value back, and an agent's key may not", async () => {
  const memory = await twoThreads();
  const mistake = (await memory.remember("I moved to Malmo.")).messages?.[0] as string;
  const { secret } = await memory.createKey(crypto.randomUUID(), "agent");
  const agent = new Memory(SERVER, { apiKey: secret as string, userId: memory.userId });
  await expect(agent.undo(mistake)).rejects.toThrow(Denied);
  expect((await memory.undo(mistake)).outcome).toBe("undone");
  expect((await memory.get("user", "city")).value).toBe("Turin");
  await expect(memory.undo("zzzzzz")).rejects.toThrow(NotFound);
});

test("a thread goes with its facts, and old turns without theirs", async () => {
  const memory = await twoThreads();
  await memory.erase({ thread: "home" });
  await memory.erase({ before: "2026-05" });
  expect(await memory.messages()).toEqual([]);
  expect(await memory.facts()).toMatchObject([{ value: "Norvik" }]);
});

test("bad turns are refused whole", async () => {
  const memory = someone();
  await expect(memory.remember([{ role: "narrator", content: "Hi." }])).rejects.toThrow(InvalidInput);
  await expect(memory.remember("Hi.", { metadata: { a: "x".repeat(9000) } })).rejects.toThrow(/metadata/);
  expect(await memory.messages()).toEqual([]);
});

test("the policy has retention and secrets", async () => {
  const policy: Policy = (await someone().rules()).policy;
  expect(policy).toMatchObject({ keep_messages: null, secrets: "mask" });
});

test("recall filters turns, and reads a shared memory only where the key may", async () => {
  const [memory, handbook] = [await twoThreads(), someone()];
  await handbook.remember("Is the market shut in August?");
  const { notes } = await memory.recall("market", { thread: "home", until: "2026-04" });
  expect(notes).toContainEqual(expect.objectContaining({ role: "assistant", thread: "home" }));
  expect((await memory.recall("market", { thread: "job" })).text).not.toContain("market");
  const shared = [handbook.userId];
  expect((await memory.recall("market", { shared })).text).toContain("August");
  const { secret } = await memory.createKey(crypto.randomUUID(), "reader", { users: [memory.userId] });
  const limited = new Memory(SERVER, { apiKey: secret as string, userId: memory.userId });
  await expect(limited.recall("market", { shared })).rejects.toThrow(Denied);
});
