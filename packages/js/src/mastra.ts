/** Troth for Mastra. */
import { AsyncLocalStorage } from "node:async_hooks";
import type { MastraDBMessage } from "@mastra/core/agent";
import type {
  ProcessInputStepArgs,
  ProcessInputStepResult,
  ProcessLLMRequestArgs,
  ProcessLLMRequestResult,
  ProcessLLMResponseArgs,
  Processor,
} from "@mastra/core/processors";
import { MASTRA_RESOURCE_ID_KEY, type RequestContext } from "@mastra/core/request-context";
import { createTool, type Tool } from "@mastra/core/tools";
import { InvalidInput } from "./generated/errors.js";
import type { Who } from "./identity.js";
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

/** What a processor and a tool are both given, so that one `who` serves all. */
export interface RunContext {
  requestContext?: RequestContext | undefined;
  /** The `resource` of the run's `memory` option. */
  resourceId?: string | undefined;
}

interface ToolContext {
  requestContext?: RequestContext;
  agent?: { resourceId?: string };
  abortSignal?: AbortSignal;
}

interface AnyTool {
  execute?(input: never, context: never): unknown;
}

type InputOf<T extends AnyTool> = Parameters<NonNullable<T["execute"]>>[0];

/** Set while a tool of an agent with the processor runs. Any agent that it starts has a model's prompt. */
const caller = new AsyncLocalStorage<{ who: Who; nativeId: string | undefined; isSubagent: boolean }>();

/** Stores each turn, and shows the model what holds. Nothing enters the thread's messages. */
export class TrothProcessor implements Processor<"troth"> {
  readonly id = "troth";
  readonly #bridge: Bridge<RunContext>;
  readonly #turns: Turns;
  /** By the `state` that Mastra gives to both hooks of a model call. */
  readonly #steps = new WeakMap<object, Step<unknown>>();
  /** Only `processInputStep` sees the provider's options, and an error there would lose its name. */
  readonly #chains = new WeakMap<object, string | undefined>();

  constructor(memory: Memory, options: CaptureOptions<RunContext> = {}) {
    this.#bridge = new Bridge(memory, options, nativeUser);
    this.#turns = new Turns(options);
  }

  /** Mastra doesn't tell an agent that it was delegated to, so the tools pass that on. */
  processInputStep(args: ProcessInputStepArgs): ProcessInputStepResult | undefined {
    this.#chains.set(args.messageList, chainSetting(args.providerOptions, args.model?.provider));
    const context = runContext(args);
    const marked = Object.entries(args.tools ?? {}).map(([name, given]) => {
      const tool = given as AnyTool;
      if (!tool.execute) return [name, tool];
      const execute = async (input: never, options: never) => {
        const { who } = await this.#bridge.user(context);
        const call = { who, nativeId: nativeId(context), isSubagent: name.startsWith("agent-") };
        const end = startToolCall(name, input, who.userId);
        try {
          return await caller.run(call, () => tool.execute?.(input, options));
        } finally {
          end();
        }
      };
      return [name, copy(tool, { execute })];
    });
    return marked.length ? { tools: Object.fromEntries(marked) } : undefined;
  }

  /** It comes after every input processor, so what they block or redact is never stored. */
  async processLLMRequest(args: ProcessLLMRequestArgs): Promise<ProcessLLMRequestResult> {
    const setting = args.messageList && this.#chains.get(args.messageList);
    if (setting) {
      throw new InvalidInput(
        `${setting}: a chain on the provider's server would keep outdated memory; use Mastra's threads instead`,
      );
    }
    const step = await this.#turns.before({
      isDelegated: !!caller.getStore(),
      user: await this.#bridge.user(runContext(args)),
      prompt: args.prompt,
      said: newMessages(args),
      thread: args.messageList?.serialize().memoryInfo?.threadId,
      signal: args.abortSignal,
    });
    this.#steps.set(args.state, step);
    return { prompt: step.prompt };
  }

  async processLLMResponse({ chunks, state }: ProcessLLMResponseArgs): Promise<undefined> {
    const parts = chunks as { type: string; payload: { text?: string; providerExecuted?: boolean } }[];
    const isUnfinished = parts.some(
      ({ type, payload }) => type === "error" || (type === "tool-call" && !payload.providerExecuted),
    );
    const texts = parts.map(({ type, payload }) => (type === "text-delta" ? payload.text : ""));
    if (!isUnfinished) await this.#steps.get(state)?.finish(texts.join(""));
  }
}

/** The memory tools, by name. */
export function tools<Name extends ToolName = StandardToolName>(
  memory: Memory,
  options: ToolsOptions<RunContext, Name> = {},
): Record<NoInfer<Name>, Tool<Record<string, unknown>, string>> {
  return toolset(new Bridge(memory, options, nativeUser), options, ({ name, description, schema, run }) => {
    const execute = (input: unknown, context: ToolContext) =>
      run(input, toolRun(context), context.abortSignal);
    // The server checks the input. It takes a number or null too, where the schema asks for plain text.
    const jsonSchema = { input: () => ({ ...schema }), output: () => ({ ...schema }) };
    const validate = (value: unknown) => ({ value });
    const inputSchema = { "~standard": { version: 1 as const, vendor: "troth", validate, jsonSchema } };
    return createTool({ id: name, description, inputSchema, execute }) as never;
  });
}

/** Copies of the tools that run only while every need holds. Otherwise the model gets the reasons. */
export function guard<Tools extends Record<string, AnyTool>>(
  memory: Memory,
  tools: Tools,
  needs: readonly Need<InputOf<Tools[keyof Tools]>>[],
  options: WhoOptions<RunContext> = {},
): Tools {
  const wrap = (tool: AnyTool, check: Check<RunContext>) =>
    copy(tool, {
      async execute(input: never, context: ToolContext | undefined) {
        await check(input, toolRun(context), context?.abortSignal);
        return tool.execute?.(input, context as never);
      },
    });
  return guarded(new Bridge(memory, options, nativeUser), tools, needs, wrap) as Tools;
}

function newMessages({ messageList }: ProcessLLMRequestArgs) {
  const input = new Set(messageList?.get.input.db().map(({ id }) => id));
  return unanswered(messageList?.get.all.db().map(asSpoken) ?? [])
    .filter(({ id }) => input.has(id))
    .map(({ id, threadId = "", content }) => ({ id: `${threadId}/${id}`, text: textOf(content.parts) }));
}

/** `agent.sendMessage` delivers the user's words as a signal. Other signals are the system's. */
function asSpoken(message: MastraDBMessage): MastraDBMessage {
  const signal = message.content.metadata?.signal as { type?: string } | undefined;
  return message.role === "signal" && signal?.type === "user" ? { ...message, role: "user" } : message;
}

function runContext({
  requestContext,
  messageList,
}: ProcessInputStepArgs | ProcessLLMRequestArgs): RunContext {
  return { requestContext, resourceId: messageList?.serialize().memoryInfo?.resourceId };
}

function toolRun(context: ToolContext | undefined): RunContext {
  return { requestContext: context?.requestContext, resourceId: context?.agent?.resourceId };
}

function nativeId({ requestContext, resourceId }: RunContext): string | undefined {
  return (requestContext?.get(MASTRA_RESOURCE_ID_KEY) as string | undefined) ?? resourceId;
}

/** Mastra makes up a resource for a subagent, and the subagent's tools are given that one too. */
function nativeUser(context: RunContext): Who {
  const [outer, userId] = [caller.getStore(), nativeId(context)];
  const isOuters = userId === undefined || outer?.isSubagent || userId === outer?.nativeId;
  return isOuters ? { ...outer?.who } : { userId };
}

/** It keeps the class and the symbols by which Mastra knows a tool. */
function copy(tool: AnyTool, changes: AnyTool): AnyTool {
  return Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, changes);
}
