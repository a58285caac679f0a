/** Capture and recall around one model call, for either framework. */
import { InvalidInput } from "./generated/errors.js";
import { type CaptureOptions, sharedOf, type User } from "./kit.js";
import { OpenTurns, withoutBlocks } from "./placement.js";
import { type Message, type Said, textOf, toolResults, turnStart } from "./prompt.js";
import { quotesAToolCall } from "./speaker.js";

const SEEN_MESSAGES = 200;
const SEEN_CHARS = 100_000;

export interface Call<M> {
  user: User;
  prompt: readonly M[];
  /** The user's new messages. */
  said: Said[];
  thread: string | undefined;
  /** A model wrote the prompt, so nothing is stored. */
  isDelegated: boolean;
  /** The provider's server keeps the conversation, so the block must go in `instructions`. */
  isChained?: boolean;
  signal: AbortSignal | undefined;
}

export interface Step<M> {
  prompt: M[];
  instructions: string;
  /** Stores the final reply. A failure is only logged, so the user gets the reply. */
  finish(reply: string): Promise<void>;
}

export class Turns {
  readonly #capture: boolean | "user" | "all";
  readonly #shared: string[];
  readonly #open = new OpenTurns();

  constructor({ capture = true, shared }: CaptureOptions<never>) {
    if (![true, false, null, "user", "all"].includes(capture)) {
      throw new InvalidInput(`capture: must be true, false, "user" or "all", not ${JSON.stringify(capture)}`);
    }
    this.#capture = capture ?? true;
    this.#shared = sharedOf(shared);
  }

  async before<M extends Message>({ user, said, thread, signal, ...call }: Call<M>): Promise<Step<M>> {
    const prompt = withoutBlocks(call.prompt);
    const capture = !call.isDelegated && this.#capture;
    const start = turnStart(prompt);
    const results = (from: number) => (capture === "all" ? toolResults(prompt.slice(from)) : []);
    // This turn's own steps are left out unless they're stored, so a tool call doesn't change the block.
    const earlier = prompt.slice(0, start + 1).filter(({ role }) => role === "user" || role === "assistant");
    const seen = [...results(0).map(({ text }) => text), ...earlier.map(({ content }) => textOf(content))];
    const latest = results(
      Math.max(
        start,
        prompt.findLastIndex(({ role }) => role === "assistant"),
      ) + 1,
    );

    const spoken = said.map((each) =>
      quotesAToolCall(each.text, user.who.userId) ? { ...each, inferred: true } : each,
    );
    const turn = { thread: thread ?? null, capture };
    const block = await user.turn(
      {
        ...turn,
        said: capture ? [...spoken, ...latest.map((each) => ({ ...each, id: `${thread}/${each.id}` }))] : [],
        query: textOf(prompt[start]?.content ?? ""),
        shared: this.#shared,
        seen: lastOf(seen),
      },
      signal,
    );
    const id = said.at(-1)?.id ?? crypto.randomUUID(); // the question's, which is the same on a retry
    return {
      prompt: call.isChained ? prompt : this.#open.place(block, prompt, [user.who, thread]),
      instructions: call.isChained ? block : "",
      async finish(text) {
        if (!text.trim() || !capture || capture === "user") return;
        await user
          .turn({ ...turn, said: [{ id, text, role: "assistant" }], query: null })
          .catch((error) => console.error("troth: the agent's reply was not stored.", error));
      },
    };
  }
}

/** As many of the last texts as a request should carry. Half an emoji would make its JSON invalid. */
function lastOf(texts: string[]): string[] {
  let room = SEEN_CHARS;
  const fits = (text: string) => {
    if (!text || text.length > room || /\p{Surrogate}/u.test(text)) return false;
    room -= text.length;
    return true;
  };
  return texts.slice(-SEEN_MESSAGES).reverse().filter(fits).reverse();
}
