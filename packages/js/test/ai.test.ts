/** What is particular to the AI SDK. The conformance suite has the rest. */
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, isStepCount, streamText, ToolLoopAgent, tool, wrapLanguageModel } from "ai";
import { context, InvalidInput, Memory, ToolFailure, Unavailable } from "troth";
import { guard, middleware, tools } from "troth/ai";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { answer, DETOURS, loseTheReply, proxy, quietLog, SERVER, said, scripted, someone } from "./stage.js";

const BERLIN = "I live in Berlin.";
const stopWhen = isStepCount(5);
const inputSchema = z.object({ account: z.string().optional() });
const ACTIVE = { subject: "acme", predicate: "status", expect: "active" };
const REFUND = { name: "refund", arguments: { account: "acme" } };

describe("the middleware", () => {
  test("stores a message once when the model's call is retried", async () => {
    const busy = new Response("{}", { status: 429, headers: { "Retry-After-Ms": "1" } });
    const [memory, { model, shown }] = [someone(), scripted(busy)];
    await generateText({
      model: wrapLanguageModel({ model, middleware: middleware(memory) }),
      prompt: BERLIN,
    });
    expect(shown).toHaveLength(2);
    expect((await memory.messages()).map(({ text }) => text)).toEqual([BERLIN, "OK."]);
  });

  test.each(DETOURS)("stores nothing from a call that a tool starts by %s", async (_, detour) => {
    const [memory, { model, shown }] = [someone(), scripted({ name: "ask", arguments: {} })];
    const remembering = wrapLanguageModel({ model, middleware: middleware(memory) });
    const execute = () => detour(() => generateText({ model: remembering, prompt: "I moved to Paris." }));
    await generateText({ model, prompt: "Ask.", tools: { ask: tool({ inputSchema, execute }) } });
    expect(shown[1]).toContain("Paris");
    expect(await memory.messages()).toEqual([]);
  });

  test("keeps a tool's JSON result when news follows it", async () => {
    const [memory, { model, shown }] = [someone(), scripted(REFUND)];
    const execute = async () => ({ changes: (await memory.set("user", "plan", "Gold")).changes.length });
    const remembering = wrapLanguageModel({ model, middleware: middleware(memory) });
    const call = { prompt: "Upgrade me.", tools: { refund: tool({ inputSchema, execute }) }, stopWhen };
    const { responseMessages } = await generateText({ model: remembering, ...call });
    expect(JSON.parse(shown[1] as string).at(-1).content).toMatch(/^\{"changes":1\}\n\n<memory>.*Gold/s);
    expect(JSON.stringify(responseMessages)).not.toContain("Gold");
  });

  test("refuses a chain that it wasn't told of, or can't keep fresh", async () => {
    const fetch = vi.fn();
    const responses = createOpenAI({ baseURL: SERVER, apiKey: "unused", fetch }).responses("gpt-5.4");
    for (const [model, previousResponseId, reason] of [
      [responses, undefined, /chained: true/], // a chain's first call
      [responses, "resp_1", /chained: true/],
      [scripted().model, "resp_1", /only on OpenAI/],
    ] as const) {
      const call = generateText({
        model: wrapLanguageModel({ model, middleware: middleware(someone()) }),
        prompt: BERLIN,
        providerOptions: { openai: { previousResponseId } },
      });
      await expect(call).rejects.toThrow(reason);
    }
    expect(fetch).not.toHaveBeenCalled();
  });

  test("ignores another provider's unset chain option", async () => {
    const model = wrapLanguageModel({ model: scripted().model, middleware: middleware(someone()) });
    const providerOptions = { openai: { previousResponseId: undefined } };
    expect((await generateText({ model, prompt: BERLIN, providerOptions })).text).toBe("OK.");
  });

  test("refuses a bad option at once", () => {
    expect(() => middleware(someone(), { capture: "assistant" as never })).toThrow(/^capture/);
    expect(() => middleware(someone(), { shared: "handbook" as never })).toThrow(/^shared/);
  });

  test("only recalls with capture off", async () => {
    const [memory, { model, shown }] = [someone(), scripted()];
    await memory.remember(BERLIN);
    const recalling = wrapLanguageModel({ model, middleware: middleware(memory, { capture: false }) });
    await new ToolLoopAgent({ model: recalling }).generate({ prompt: "I moved to Lisbon." });
    expect(shown[0]).toContain("Berlin");
    expect(await said(memory)).toEqual(["Berlin"]);
  });

  test("stores nothing from a stream that a tool of another stream starts", async () => {
    const [memory, { model, shown }] = [someone(), scripted({ name: "ask", arguments: {} })];
    const remembering = wrapLanguageModel({ model, middleware: middleware(memory) });
    const execute = async () => streamText({ model: remembering, prompt: "I moved to Paris." }).text;
    await streamText({
      model: remembering,
      prompt: BERLIN,
      tools: { ask: tool({ inputSchema, execute }) },
      stopWhen,
    }).text;
    await streamText({ model: remembering, prompt: "I take metformin." }).text;
    expect(shown[1]).toMatch(/Berlin.*Paris/);
    expect(await said(memory)).toEqual(["Berlin", "metformin"]);
  });

  test("takes the user from the call, through a `who` that may wait", async () => {
    const [{ userId }, { model }] = [someone(), scripted()];
    const memory = new Memory();
    const own = middleware(memory, {
      who: async ({ providerOptions }) => ({
        userId: providerOptions?.app?.userId as string,
        source: "intake",
      }),
    });
    const providerOptions = { app: { userId } };
    await generateText({
      model: wrapLanguageModel({ model, middleware: own }),
      prompt: BERLIN,
      providerOptions,
    });
    expect(await memory.forUser(userId).facts()).toMatchObject([{ value: "Berlin", source: "intake" }]);
  });
});

describe("the tools", () => {
  const remember = { name: "remember", arguments: { text: BERLIN } };

  test("keep the user of the context that started a stream, wherever it's read", async () => {
    const [ann, bob, { model }] = [
      someone(),
      someone(),
      scripted({ name: "recall", arguments: {} }, remember),
    ];
    const call = {
      model,
      tools: tools(new Memory()),
      prompt: "Hello.",
      stopWhen,
      telemetry: { isEnabled: false },
    };
    const stream = context({ userId: ann.userId }, () => streamText(call));
    await context({ userId: bob.userId }, () => stream.toUIMessageStreamResponse().text());
    expect([await said(ann), await said(bob)]).toEqual([["Berlin"], []]);
  });

  test("write once when a reply is lost", async () => {
    const [direct, { url }] = [someone(), await proxy(loseTheReply)];
    const memory = new Memory(url, { userId: direct.userId });
    await generateText({ model: scripted(remember).model, tools: tools(memory), prompt: "Hello." });
    expect(await said(direct)).toEqual(["Berlin"]);
  });

  test("tell the log of an outage, and the model without the address", async () => {
    const [log, { url }] = [quietLog(), await proxy(answer(503, { "Retry-After": "60" }))];
    const { model, shown } = scripted(remember);
    const memory = new Memory(url, { userId: "never-reached" });
    const { steps } = await generateText({ model, tools: tools(memory), prompt: "Hello.", stopWhen });
    const { error } = steps[0]?.content.find((part) => part.type === "tool-error") ?? {};
    expect(error).toBeInstanceOf(ToolFailure);
    expect(log).toHaveBeenCalledExactlyOnceWith(expect.any(String), (error as Error).cause);
    expect((error as Error).cause).toBeInstanceOf(Unavailable);
    expect(shown[1]).toContain("Memory is unavailable");
    expect(shown[1]).not.toContain("127.0.0.1");
  });

  test("are those that `include` names", () => {
    expect(Object.keys(tools(someone(), { include: ["recall", "prune"] }))).toEqual(["recall", "prune"]);
    expect(() => tools(someone(), { include: ["erase"] as never })).toThrow(/^include/);
    expect(() => tools("memory.db" as never)).toThrow(/^memory/);
  });
});

describe("the guard", () => {
  async function* steps() {
    yield "Started.";
    yield "Refunded.";
  }

  test.each([
    [steps, ["Started.", "Refunded.", "Refunded."]],
    [() => steps(), ["Refunded."]],
  ])("passes on the results of a tool that streams (%#)", async (execute, results) => {
    const memory = someone();
    const guarded = guard(memory, { refund: tool({ inputSchema, execute }) }, [ACTIVE]);
    async function outputs() {
      const found = [];
      const { stream } = streamText({ model: scripted(REFUND).model, tools: guarded, prompt: "Go." });
      for await (const part of stream) if (part.type === "tool-result") found.push(part.output);
      return found;
    }
    expect(await outputs()).toEqual([]);
    await memory.set("acme", "status", "active");
    expect(await outputs()).toEqual(results);
  });

  test.each([
    { subject: ({ account }: { account?: string }) => account as string, predicate: "status" },
    { subject: () => " ", predicate: "status" },
    { ...ACTIVE, absent: ({ account }: { account?: string }) => account },
    { ...ACTIVE, absent: async () => "active" },
    { ...ACTIVE, absent: undefined },
    { ...ACTIVE, maxAge: "1h" },
  ])("stays shut on a need that can't be checked (%#)", async (need) => {
    const [memory, execute, log] = [someone(), vi.fn(() => "Refunded."), quietLog()];
    await memory.set("acme", "status", "active");
    const { model, shown } = scripted({ name: "refund", arguments: {} });
    const guarded = guard(memory, { refund: tool({ inputSchema, execute }) }, [need]);
    await generateText({ model, tools: guarded, prompt: "Go.", stopWhen });
    expect(shown[1]).toContain("refund was blocked and did not run.");
    expect([execute.mock.calls.length, log.mock.calls.length]).toEqual([0, 1]);
  });

  test("refuses at once what it couldn't guard", () => {
    const [memory, refund] = [someone(), tool({ inputSchema, execute: () => "Refunded." })];
    expect(() => guard(memory, { refund }, [])).toThrow(InvalidInput);
    expect(() => guard(memory, { refund }, [{ ...ACTIVE, expect: undefined }])).toThrow(/expect/);
    expect(() => guard(memory, refund as never, [ACTIVE])).toThrow(/\{ refund \}/);
    expect(() => guard(memory, { refund: tool({ inputSchema }) }, [ACTIVE])).toThrow(/execute/);
  });
});
