/** Troth for the Vercel AI SDK. */
import { AsyncLocalStorage } from "node:async_hooks";
import { tracingChannel } from "node:diagnostics_channel";
import {
  AI_SDK_TELEMETRY_TRACING_CHANNEL,
  type InferToolInput,
  jsonSchema,
  type LanguageModelMiddleware,
  type TelemetryTracingChannelMessage,
  type Tool,
  type ToolExecutionOptions,
  type ToolSet,
} from "ai";
import {
  Bridge,
  type CaptureOptions,
  type Check,
  guarded,
  type Need,
  type StandardToolName,
  type ToolName,
  type ToolsOptions,
  toolset,
  type WhoOptions,
} from "./kit.js";
import type { Memory } from "./memory.js";
import { queryOf, textOf, unanswered, withBlock } from "./prompt.js";

type CallOptions = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type ToolContext = ToolExecutionOptions<unknown>;

const insideTool = new AsyncLocalStorage<boolean>();
const channel = tracingChannel<boolean, TelemetryTracingChannelMessage>(AI_SDK_TELEMETRY_TRACING_CHANNEL);

/** Messages have no ids here, but a retried call brings the same objects. */
const ids = new WeakMap<object, string>();

/** Stores what the user says, and shows the model what holds. Nothing enters the call's messages. */
export function middleware(
  memory: Memory,
  options: CaptureOptions<CallOptions> = {},
): LanguageModelMiddleware {
  const bridge = new Bridge(memory, options);
  // A call from inside a tool has a prompt that a model wrote. Only this in-process channel tells of it.
  channel.start.bindStore(insideTool, ({ type }) => type === "executeTool" || !!insideTool.getStore());
  return {
    async transformParams({ params }) {
      const news = options.capture === false || insideTool.getStore() ? [] : unanswered(params.prompt);
      const said = news.map((message) => ({ id: idOf(message), text: textOf(message.content) }));
      const user = await bridge.user(params);
      const block = await user.recall(queryOf(params.prompt), said, params.abortSignal);
      return { ...params, prompt: withBlock(params.prompt, block) };
    },
  };
}

/** The memory tools, by name. */
export function tools<Name extends ToolName = StandardToolName>(
  memory: Memory,
  options: ToolsOptions<ToolContext, Name> = {},
): Record<NoInfer<Name>, Tool<Record<string, unknown>, string>> {
  return toolset(new Bridge(memory, options), options, ({ description, schema, run }) => ({
    description,
    inputSchema: jsonSchema<Record<string, unknown>>(schema),
    execute: (input: unknown, context: ToolContext) => run(input, context, context.abortSignal),
  }));
}

/** Copies of the tools that run only while every need holds. Otherwise the model gets the reasons. */
export function guard<Tools extends ToolSet>(
  memory: Memory,
  tools: Tools,
  needs: readonly Need<InferToolInput<Tools[keyof Tools]>>[],
  options: WhoOptions<ToolContext> = {},
): Tools {
  const wrap = (tool: Tool, check: Check<ToolContext>) =>
    ({ ...tool, execute: checked(tool, check) }) as Tool;
  return guarded(new Bridge(memory, options), tools as Record<string, Tool>, needs, wrap) as Tools;
}

function checked(tool: Tool, check: Check<ToolContext>) {
  const start = async (input: unknown, context: ToolContext) => {
    await check(input, context, context.abortSignal);
    return tool.execute?.(input, context);
  };
  // The SDK must know at once whether a tool streams its results, and the check takes a while.
  if (Object.prototype.toString.call(tool.execute) === "[object AsyncGeneratorFunction]") {
    return async function* (input: unknown, context: ToolContext) {
      yield* await start(input, context);
    };
  }
  return async (input: unknown, context: ToolContext) => {
    let result = await start(input, context);
    if (result?.[Symbol.asyncIterator]) for await (const each of result) result = each;
    return result;
  };
}

function idOf(message: object): string {
  const id = ids.get(message) ?? crypto.randomUUID();
  ids.set(message, id);
  return id;
}
