/** What the adapters share. The server writes all text that a model reads, so it's the same in every framework. */
import { InvalidInput } from "./generated/errors.js";
import { blocked, outage, STANDARD_TOOLS, TOOLS, unworkable } from "./generated/kit.js";
import type { Schemas } from "./generated/schema.js";
import type { Origin } from "./generated/types.js";
import { current, firstOf, space, type Who } from "./identity.js";
import { Memory } from "./memory.js";

export type ToolName = keyof typeof TOOLS;
export type StandardToolName = (typeof STANDARD_TOOLS)[number];

export interface WhoOptions<Context> {
  /** Says whom a turn is about, given the framework's own context. */
  who?: ((context: Context) => Who | undefined | Promise<Who | undefined>) | undefined;
}

export interface CaptureOptions<Context> extends WhoOptions<Context> {
  /** True stores the user's turns and final replies, "user" only the user's, "all" tool results too. */
  capture?: boolean | "user" | "all" | undefined;
  /** Other users whose memories are recalled too. */
  shared?: readonly string[] | undefined;
}

export interface ToolsOptions<Context, Name extends ToolName> extends WhoOptions<Context> {
  /** Who the model's writes come from. By default "agent". */
  source?: string | undefined;
  /** By default "inferred". With "direct", what the model relays counts as a person's word. */
  origin?: Origin | undefined;
  /** The tools to give. By default all but `prune`. */
  include?: readonly Name[] | undefined;
  /** Other users whose memories `recall` shows too. */
  shared?: readonly string[] | undefined;
}

/** A fact that must hold before a tool may run. */
export interface Need<Input = never> extends Omit<Schemas["Need"], "subject" | "absent"> {
  /** A name, or a function that finds it in the tool's input. */
  subject: string | ((input: Input) => string);
  /** A value that the slot must not hold, or a function that finds it. */
  absent?: string | number | boolean | ((input: Input) => unknown);
}

/** A tool call that didn't go through. Both frameworks give its message to the model, and go on. */
export class ToolFailure extends Error {
  override name = "ToolFailure";

  override toString(): string {
    return this.message;
  }
}

/** One user's memory, as one turn sees it. */
export class User {
  readonly #memory: Memory;
  readonly #space: ReturnType<typeof space>;
  readonly #source: string;

  constructor(memory: Memory, who: Who) {
    this.#memory = memory;
    this.#space = space(who, memory);
    this.#source = who.source ?? "user";
  }

  get who(): Who {
    return { userId: this.#space.user_id, scope: this.#space.scope ?? undefined };
  }

  /** Stores what was said, and returns the memory block, or "" if nothing is known. */
  turn(turn: Omit<Fields<"KitTurn">, "source">, signal?: AbortSignal): Promise<string> {
    return this.#post("turn", { ...turn, source: this.#source }, signal);
  }

  runTool(call: Fields<"KitTool">, signal?: AbortSignal): Promise<string> {
    return this.#post("tool", call, signal);
  }

  async passGuard(call: Fields<"KitGuard">, signal?: AbortSignal): Promise<void> {
    await this.#post("guard", call, signal);
  }

  async #post(name: string, fields: object, signal?: AbortSignal): Promise<string> {
    const route = { path: `kit/${name}`, keyed: name !== "turn", repeatable: true };
    const reply = await this.#memory.transport.post<Reply>(route, { ...fields, ...this.#space }, signal);
    if (reply.failed) throw new ToolFailure(reply.text);
    return reply.text;
  }
}

type Fields<Call extends keyof Schemas> = Omit<Schemas[Call], "user_id" | "scope" | "idempotency_key">;
type Reply = { text: string; failed: boolean };

/** What an adapter holds in place of the memory. */
export class Bridge<Context> {
  readonly #memory: Memory;
  readonly #who: WhoOptions<Context>["who"];
  readonly #native: ((context: Context) => Who) | undefined;

  /** @param native Finds the framework's own id for the user. */
  constructor(memory: Memory, { who }: WhoOptions<Context>, native?: (context: Context) => Who) {
    if (!(memory instanceof Memory))
      throw new InvalidInput("memory: must be a Memory from the troth package");
    if (who !== undefined && typeof who !== "function") {
      throw new InvalidInput("who: must be a function that returns { userId, scope, source }");
    }
    this.#memory = memory;
    this.#who = who;
    this.#native = native;
  }

  async user(context: Context): Promise<User> {
    return new User(this.#memory, firstOf(await this.#who?.(context), current(), this.#native?.(context)));
  }
}

export function sharedOf(users: readonly string[] = []): string[] {
  if (!Array.isArray(users) || !users.every((user) => typeof user === "string" && user.trim())) {
    throw new InvalidInput('shared: must be a list of user ids, such as ["handbook"]');
  }
  return [...users];
}

export interface MemoryTool<Context> {
  name: ToolName;
  description: string;
  schema: object;
  run(input: unknown, context: Context, signal?: AbortSignal): Promise<string>;
}

/** The tools that `include` names, each wrapped in the framework's tool type. */
export function toolset<Context, Name extends ToolName, Native>(
  bridge: Bridge<Context>,
  { source = "agent", origin = "inferred", include, shared: others }: ToolsOptions<Context, Name>,
  wrap: (tool: MemoryTool<Context>) => Native,
): Record<Name, Native> {
  const names: readonly ToolName[] = include ?? STANDARD_TOOLS;
  if (!Array.isArray(names) || !names.every((name) => Object.hasOwn(TOOLS, name))) {
    throw new InvalidInput(`include: must be a list from ${Object.keys(TOOLS).join(", ")}`);
  }
  const shared = sharedOf(others);
  const tool = (name: ToolName): MemoryTool<Context> => ({
    name,
    ...structuredClone(TOOLS[name]), // frameworks edit schemas in place
    async run(input, context, signal) {
      try {
        const user = await bridge.user(context);
        return await user.runTool({ name, arguments: input ?? {}, source, origin, shared }, signal);
      } catch (error) {
        throw reported(error, signal);
      }
    },
  });
  return Object.fromEntries(names.map((name) => [name, wrap(tool(name))])) as Record<Name, Native>;
}

/** Resolves once the call is on record as allowed. Whatever goes wrong, it rejects. */
export type Check<Context> = (input: unknown, context: Context, signal?: AbortSignal) => Promise<void>;

/** Each of the tools, wrapped so that it runs only after its check. */
export function guarded<Context, Native extends { execute?: unknown }>(
  bridge: Bridge<Context>,
  tools: Record<string, Native>,
  needs: readonly Need[],
  wrap: (tool: Native, check: Check<Context>) => Native,
): Record<string, Native> {
  if (!Array.isArray(needs) || !needs.length || !needs.every((need) => need?.subject && need.predicate)) {
    throw new InvalidInput("needs: must be a list of one or more { subject, predicate }");
  }
  if (needs.some((need) => "expect" in need && need.expect == null)) {
    throw new InvalidInput("needs: `expect` has no value; leave it out to accept any");
  }
  const entries = Object.entries(tools ?? {});
  if (!entries.length || !entries.every(([, tool]) => typeof tool?.execute === "function")) {
    throw new InvalidInput("tools: must name each tool, as in { refund }, and each must have `execute`");
  }
  const check =
    (name: string): Check<Context> =>
    async (input, context, signal) => {
      try {
        const worked = needs.map((need) => workedOut(need, input, name));
        const user = await bridge.user(context);
        await user.passGuard({ name, arguments: forTheRecord(input), needs: worked }, signal);
      } catch (error) {
        throw reported(error, signal, blocked(name));
      }
    };
  return Object.fromEntries(entries.map(([name, tool]) => [name, wrap(tool, check(name))]));
}

function workedOut(need: Need, input: unknown, tool: string): Schemas["Need"] {
  const found = (given: unknown) => {
    const value: unknown = typeof given === "function" ? given(input) : given;
    // None of these may pass, since each is absent from any slot.
    if (value == null || value instanceof Promise || (typeof value === "string" && !value.trim())) {
      throw new InvalidInput(`a need gave ${value === "" ? "a blank" : value} in place of a value`);
    }
    return value;
  };
  try {
    const absent = "absent" in need ? found(need.absent) : undefined;
    return { ...need, subject: found(need.subject) as string, absent };
  } catch (cause) {
    console.error(`troth: a need of ${tool} could not be worked out from its input.`, cause);
    throw new ToolFailure(`${blocked(tool)}\n${unworkable(need.predicate)}`, { cause });
  }
}

/** A schema may have turned the input into anything, and the record takes a JSON object. */
function forTheRecord(input: unknown): Record<string, unknown> {
  const isPlain = typeof input === "object" && input !== null && !Array.isArray(input);
  const text = JSON.stringify(isPlain ? input : { input }, (_, value) =>
    typeof value === "bigint" ? String(value) : value,
  );
  return JSON.parse(text);
}

/** Frameworks swallow what a tool throws, so a failure goes to the log as well as to the model. */
function reported(error: unknown, signal: AbortSignal | undefined, ...heading: string[]): unknown {
  if (error instanceof ToolFailure || signal?.aborted) return error;
  console.error("troth: memory is unavailable.", error);
  // The cause may name a host, which is for the log and not for the conversation.
  const kind = error instanceof Error ? error.name : "Error";
  return new ToolFailure([...heading, outage(kind)].join("\n"), { cause: error });
}
