/** Runs the turns that drivers.py sends, one JSON line each, and answers in the same way. */
import { AsyncLocalStorage } from "node:async_hooks";
import { Console } from "node:console";
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogle } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { context, Memory, type MemoryOptions, type Who } from "troth";
import { z } from "zod";
import "../test/loopback.js";
import { aiSdk } from "./ai.js";
import type { Driver, Input, Setup, Turn } from "./driver.js";
import { mastra } from "./mastra.js";
import { runSubAgent, type Way } from "./subagents.js";

const FRAMEWORKS = { "ai-sdk": aiSdk, mastra };

const apiKey = "unused";
const responses = (baseURL: string) => createOpenAI({ baseURL, apiKey }).responses("gpt-5.4");
const MODELS: Record<Setup["provider"], (baseURL: string) => Setup["model"]> = {
  chat: (baseURL) => createOpenAICompatible({ name: "scripted", baseURL })("scripted"),
  anthropic: (url) => createAnthropic({ baseURL: `${url}/v1`, apiKey })("claude-sonnet-5-5"),
  gemini: (url) => createGoogle({ baseURL: `${url}/v1beta`, apiKey })("gemini-3-pro-preview"),
  responses,
  "responses-chained": responses,
};

interface Order {
  id: number;
  verb: Exclude<keyof Driver, "runWithTool">;
  /** Run the turn from inside another agent's tool, in this way. */
  way?: Way;
  turn: Turn;
  context: Who;
  setup: Pick<Setup, "backend" | "tools" | "origin" | "prompt" | "capture" | "shared" | "provider"> & {
    id: string;
    framework: keyof typeof FRAMEWORKS;
    url: string;
    memory: MemoryOptions;
    modelUrl: string;
    who?: Who;
    action?: { name: string; description: string; parameters: Parameter[] };
    needs: Record<string, { argument?: string }>[];
  };
}

interface Parameter {
  name: string;
  isText: boolean;
  fallback?: unknown;
}

const serving = new AsyncLocalStorage<Order & { logged: object[] }>();
const drivers = new Map<string, Driver>();
const awaited = new Map<string, (result: never) => void>();

const send = (message: object) => process.stdout.write(`${JSON.stringify(message)}\n`);

globalThis.console = new Console(process.stderr); // frameworks print
console.error = (note: unknown, error: unknown) => {
  if (String(note).startsWith("troth:")) serving.getStore()?.logged.push({ note, ...described(error) });
};

/** By name, since Mastra copies what a processor throws into a plain Error. */
function described(error: unknown): object {
  return { name: error instanceof Error ? error.name : "", text: inspect(error) };
}

/** The long Retry-After spares the tests the client's pauses. */
const line: typeof fetch = async (...request) =>
  (await askPython("is_cut"))
    ? new Response("", { status: 503, headers: { "Retry-After": "60" } })
    : fetch(...request);

function askPython<Result>(call: "action" | "is_cut", input: Input = {}): Promise<Result> {
  const question = crypto.randomUUID();
  send({ id: serving.getStore()?.id, question, call, arguments: input });
  return new Promise((resolve) => awaited.set(question, resolve));
}

function field({ name, isText, fallback }: Parameter) {
  const type: z.ZodType = isText ? z.string() : z.number();
  return [name, fallback === undefined ? type : type.default(fallback)];
}

function need(sent: Order["setup"]["needs"][number]) {
  const parts = Object.entries(sent).map(([name, part]) => {
    const { argument } = part;
    return [name, argument ? (input: Input) => input[argument] : part];
  });
  return Object.fromEntries(parts);
}

function build({ framework, url, memory, modelUrl, who, action, needs, ...rest }: Order["setup"]): Driver {
  return FRAMEWORKS[framework]({
    ...rest,
    modelUrl,
    memory: new Memory(url, { ...memory, fetch: line }),
    model: MODELS[rest.provider](modelUrl),
    who: who && (() => who),
    needs: needs.map(need),
    action: action && {
      name: action.name,
      description: action.description,
      inputSchema: z.object(Object.fromEntries(action.parameters.map(field))),
      execute: (input) => askPython("action", input),
    },
  });
}

async function serve(order: Order): Promise<void> {
  const logged: object[] = [];
  try {
    const driver = drivers.get(order.setup.id) ?? build(order.setup);
    drivers.set(order.setup.id, driver);
    const forOrder = (work: () => Promise<string>) =>
      serving.run({ ...order, logged }, () => context(order.context, work));
    const { verb, turn, way } = order;
    const run = () => forOrder(() => driver[verb](turn));
    const reply = way ? forOrder(() => runSubAgent(driver, turn, way, run)) : run();
    send({ id: order.id, reply: await reply, logged });
  } catch (error) {
    send({ id: order.id, error: described(error), logged });
  }
}

for await (const text of createInterface({ input: process.stdin })) {
  const message = JSON.parse(text, (name, value) => (value === null && name !== "user" ? undefined : value));
  if ("result" in message) awaited.get(message.question)?.(message.result as never);
  else void serve(message);
}
process.exit();
