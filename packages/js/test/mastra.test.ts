/** What is particular to Mastra. The conformance suite has the rest. */
import { createOpenAI } from "@ai-sdk/openai";
import { Agent, type AgentConfig } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { RegexFilterProcessor } from "@mastra/core/processors";
import { MASTRA_RESOURCE_ID_KEY, RequestContext } from "@mastra/core/request-context";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Memory as Threads } from "@mastra/memory";
import { Memory } from "troth";
import { guard, TrothProcessor, tools } from "troth/mastra";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { DETOURS, quietLog, SERVER, said, scripted, someone } from "./stage.js";

const BERLIN = "I live in Berlin.";
const ACTIVE = { subject: "acme", predicate: "status", expect: "active" };
const shared = new Memory();

function agent(config: Pick<AgentConfig, "model" | "tools" | "agents" | "memory" | "inputProcessors">) {
  const inputProcessors = [new TrothProcessor(shared)];
  return new Agent({ id: "agent", name: "Agent", instructions: "Help.", inputProcessors, ...config });
}

const as = ({ userId }: { userId: string }) => ({
  memory: { resource: userId, thread: crypto.randomUUID() },
});
const threads = () => new Threads({ storage: new InMemoryStore() });

test("the resource that a server's middleware sets outranks the caller's", async () => {
  const [ann, bob] = [someone(), someone()];
  const { model } = scripted({ name: "remember", arguments: { text: "I take metformin." } });
  const requestContext = new RequestContext();
  requestContext.set(MASTRA_RESOURCE_ID_KEY, ann.userId);
  await agent({ model, tools: tools(shared) }).generate(BERLIN, { ...as(bob), requestContext });
  expect([await said(ann), await said(bob)]).toEqual([["Berlin", "metformin"], []]);
});

test("a subagent is shown the user's memory once, and its prompt isn't stored", async () => {
  const ann = someone();
  const { model, shown } = scripted(
    { name: "agent-helper", arguments: { prompt: "I moved to Paris.", resourceId: "bob" } },
    { name: "remember", arguments: { text: "I take metformin." } },
  );
  const helper = agent({ model, tools: tools(shared) });
  await agent({ model, agents: { helper }, memory: threads() }).generate(BERLIN, as(ann));
  expect(shown[1]?.match(/<memory>/g)).toHaveLength(1);
  expect(shown[2]).toMatch(/Paris.*<memory>.*metformin.*<\/memory>/);
  expect(await said(ann)).toEqual(["Berlin", "metformin"]);
});

test("an agent that a tool starts for another user has that user's memory, and stores nothing", async () => {
  const [ann, bob, { model, shown }] = [someone(), someone(), scripted({ name: "ask", arguments: {} })];
  await bob.remember("I live in Oslo.");
  const execute = async () => (await agent({ model }).generate("I moved to Paris.", as(bob))).text;
  const ask = createTool({ id: "ask", description: "Asks.", inputSchema: z.object({}), execute });
  await agent({ model, tools: { ask } }).generate(BERLIN, as(ann));
  expect(shown[1]).toContain("Oslo");
  expect(shown[1]).not.toContain("Berlin");
  expect([await said(ann), await said(bob)]).toEqual([["Berlin"], ["Oslo"]]);
});

test.each(DETOURS)("an agent that a tool starts by %s stores nothing", async (_, detour) => {
  const [ann, { model, shown }] = [someone(), scripted({ name: "ask", arguments: {} })];
  const execute = () => detour(() => agent({ model }).generate("I moved to Paris."));
  const ask = createTool({ id: "ask", description: "Asks.", inputSchema: z.object({}), execute });
  await agent({ model, tools: { ask } }).generate(BERLIN, as(ann));
  expect(shown[1]).toContain("Paris");
  expect((await ann.messages()).map(({ text }) => text)).toEqual([BERLIN, "OK."]);
});

test("a chain is refused at its first call", async () => {
  quietLog();
  const fetch = vi.fn();
  const model = createOpenAI({ baseURL: SERVER, apiKey: "unused", fetch }).responses("gpt-5.4");
  const providerOptions = { openai: { previousResponseId: undefined } };
  const call = agent({ model }).generate(BERLIN, { ...as(someone()), providerOptions });
  await expect(call).rejects.toThrow(/^previousResponseId/);
  expect(fetch).not.toHaveBeenCalled();
});

test("what a later processor redacts isn't stored", async () => {
  const ann = someone();
  const rules = [{ name: "drug", pattern: /I take \w+\./g, replacement: "" }];
  const inputProcessors = [
    new TrothProcessor(shared),
    new RegexFilterProcessor({ rules, strategy: "redact" }),
  ];
  await agent({ model: scripted().model, inputProcessors }).generate(`${BERLIN} I take warfarin.`, as(ann));
  expect(await said(ann)).toEqual(["Berlin"]);
});

test("a message is stored once in its thread, whatever id it has in another", async () => {
  const [ann, own] = [someone(), agent({ model: scripted().model })];
  const [first, second] = [as(ann), as(ann)];
  const message = (text: string) => [
    { id: "1", role: "user" as const, parts: [{ type: "text" as const, text }] },
  ];
  for (const text of [BERLIN, "I moved to Lisbon.", BERLIN]) await own.generate(message(text), first);
  expect(await said(ann)).toEqual(["Berlin", "Lisbon"]);
  await own.generate(message(BERLIN), second);
  expect((await ann.get("user", "city")).value).toBe("Berlin");
});

test("a message that is sent to a thread is stored", async () => {
  const [ann, { model, shown }] = [someone(), scripted()];
  await agent({ model, memory: threads() }).sendMessage(BERLIN, { resourceId: ann.userId, threadId: "only" });
  await vi.waitUntil(() => shown.length, { timeout: 60_000 });
  expect(await said(ann)).toEqual(["Berlin"]);
});

test("an error in a stream reaches its reader by name, and the model isn't called", async () => {
  const { model, shown } = scripted();
  quietLog();
  const stream = await agent({ model }).stream(BERLIN);
  await expect(stream.text).rejects.toMatchObject({ name: "MissingUser" });
  expect(shown).toEqual([]);
});

test("a guarded tool keeps its approval and its output schema, and is checked after the approval", async () => {
  const [ann, execute] = [someone(), vi.fn(async () => ({ refunded: true }))];
  const { model, shown } = scripted({ name: "refund", arguments: {} });
  const schemas = { inputSchema: z.object({}), outputSchema: z.object({ refunded: z.boolean() }) };
  const refund = createTool({
    id: "refund",
    description: "Refunds.",
    requireApproval: true,
    ...schemas,
    execute,
  });
  const own = agent({ model, tools: guard(shared, { refund }, [ACTIVE]) });
  new Mastra({ agents: { own }, storage: new InMemoryStore(), logger: false });
  await ann.set("acme", "status", "active");
  const { finishReason, runId = "" } = await own.generate(BERLIN, as(ann));
  expect(finishReason).toBe("suspended");

  await ann.set("acme", "status", "closed");
  await own.approveToolCallGenerate({ runId });
  expect(shown[1]).toMatch(/refund was blocked and did not run.*closed/);
  expect(execute).not.toHaveBeenCalled();
  expect(await said(ann)).toEqual(["active", "Berlin", "closed"]);
});
