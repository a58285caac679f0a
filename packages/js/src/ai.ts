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
import { InvalidInput } from "./generated/errors.js";
import { current } from "./identity.js";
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
import { chainSetting, textOf, unanswered } from "./prompt.js";
import { startToolCall } from "./speaker.js";
import { type Step, Turns } from "./turn.js";

type CallOptions = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type ToolContext = ToolExecutionOptions<unknown>;
type Streamed = Awaited<ReturnType<NonNullable<LanguageModelMiddleware["wrapStream"]>>>["stream"];
type StreamPart = Streamed extends ReadableStream<infer Part> ? Part : never;

export interface MiddlewareOptions extends CaptureOptions<CallOptions> {
  /** Set it if later calls will pass OpenAI's `previousResponseId`. The block then goes in `instructions`. */
  chained?: boolean | undefined;
}

const insideTool = new AsyncLocalStorage<boolean>();
const channel = tracingChannel<boolean, TelemetryTracingChannelMessage>(AI_SDK_TELEMETRY_TRACING_CHANNEL);
let isWatching = false;

/** Messages have no ids here, but a retried call brings the same objects. */
const ids = new WeakMap<object, string>();

/** Stores each turn, and shows the model what holds. Nothing enters the call's messages. */
export function middleware(memory: Memory, options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const [bridge, turns] = [new Bridge(memory, options), new Turns(options)];
  const steps = new WeakMap<CallOptions, Step<unknown>>();
  watchTools();
  return {
    async transformParams({ params, model }) {
      const step = await turns.before({
        isChained: isChained(params, model?.provider, options),
        isDelegated: !!insideTool.getStore(),
        user: await bridge.user(params),
        prompt: params.prompt,
        said: unanswered(params.prompt).map((each) => ({ id: idOf(each), text: textOf(each.content) })),
        thread: threadOf(params),
        signal: params.abortSignal,
      });
      const changed = { ...withInstructions(params, step.instructions), prompt: step.prompt };
      steps.set(changed, step);
      return changed;
    },
    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      const texts = result.content.map((part) => (part.type === "text" ? part.text : ""));
      if (!result.content.some(isUnfinished)) await steps.get(params)?.finish(texts.join(""));
      return result;
    },
    async wrapStream({ doStream, params }) {
      const result = await doStream();
      return { ...result, stream: result.stream.pipeThrough(storingTheReply(steps.get(params))) };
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

/** A call from inside a tool has a prompt that a model wrote. Only the SDK's tracing channel reports tools. */
function watchTools(): void {
  if (isWatching) return;
  isWatching = true;
  const ends = new WeakMap<object, () => void>();
  channel.start.bindStore(insideTool, (message) => {
    if (message.type !== "executeTool") return !!insideTool.getStore();
    const { toolCall } = message.event as { toolCall?: { toolName: string; input: unknown } };
    if (toolCall) ends.set(message, startToolCall(toolCall.toolName, toolCall.input, current().userId));
    return true;
  });
  channel.asyncEnd.subscribe((message) => ends.get(message as object)?.());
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

/** The reply is stored before the stream's last part goes on, so the next call can recall it. */
function storingTheReply(step: Step<unknown> | undefined): TransformStream<StreamPart, StreamPart> {
  let [text, isFinal] = ["", true];
  return new TransformStream({
    async transform(part, controller) {
      if (part.type === "text-delta") text += part.delta;
      if (isUnfinished(part)) isFinal = false;
      if (part.type === "finish" && isFinal) await step?.finish(text);
      controller.enqueue(part);
    },
  });
}

function isUnfinished(part: { type: string; providerExecuted?: boolean | undefined }): boolean {
  return part.type === "error" || (part.type === "tool-call" && !part.providerExecuted);
}

function threadOf({ providerOptions }: CallOptions): string | undefined {
  const thread = providerOptions?.troth?.thread ?? undefined;
  if (thread === undefined || typeof thread === "string") return thread;
  throw new InvalidInput("providerOptions.troth.thread: must be a string");
}

/** A block in a chained call's input would stay on the server, so the chain's first call must know too. */
function isChained(
  { providerOptions }: CallOptions,
  provider: string,
  { chained }: MiddlewareOptions,
): boolean {
  const setting = chainSetting(providerOptions, provider);
  if (!setting && !chained) return false;
  if (!/^(openai|azure)\.responses$/.test(provider)) {
    throw new InvalidInput(
      `${setting ?? "chained"}: Troth can chain only on OpenAI's Responses API, not on ${provider}; ` +
        "send the whole conversation instead",
    );
  }
  if (setting === "previousResponseId" && !chained) {
    throw new InvalidInput(
      "previousResponseId: the server would keep outdated memory in this chain; " +
        "use middleware(memory, { chained: true }) from the chain's first call",
    );
  }
  return true;
}

function withInstructions(params: CallOptions, block: string): CallOptions {
  if (!block) return params;
  const provider = params.providerOptions?.azure ? "azure" : "openai";
  const given = params.providerOptions?.[provider];
  const instructions = [given?.instructions, block].filter(Boolean).join("\n\n");
  return {
    ...params,
    providerOptions: { ...params.providerOptions, [provider]: { ...given, instructions } },
  };
}

function idOf(message: object): string {
  const id = ids.get(message) ?? crypto.randomUUID();
  ids.set(message, id);
  return id;
}
