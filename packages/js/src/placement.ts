/**
 * Where the block goes in a model's request, by the same rules as in Python's kit.
 *
 * A prompt cache matches on a prefix, so the block goes with the newest user turn. Claude refuses a
 * thinking block once anything before it has changed, so within a turn nothing that was sent may change.
 */
import { createHash } from "node:crypto";
import { BLOCK } from "./generated/kit.js";
import { type Message, outputOf, type Part, partsOf, textOf, turnStart } from "./prompt.js";

const OPEN_TURNS = 4096;
const IDLE_MS = 600_000; // after a longer pause the old block, which may hold erased text, isn't sent again

/** The blocks that a turn's requests have held, oldest first. A step counts the messages after the user's. */
type Blocks = { step: number; text: string }[];

/** The blocks that each recent turn was sent. A turn that isn't here starts afresh, without thinking. */
export class OpenTurns {
  readonly #turns = new Map<string, { blocks: Blocks; time: number }>();

  /** A copy of the prompt, with the block. */
  place<M extends Message>(block: string, prompt: readonly M[], conversation: unknown): M[] {
    const start = turnStart(prompt);
    if (start < 0) {
      const opening = prompt.findLastIndex(({ role }) => role === "system") + 1;
      const messages = prompt.toSpliced(opening, 0, ...(block ? [userMessage<M>(block)] : []));
      return messages.flatMap(withoutThinking);
    }
    const turn = JSON.stringify([conversation, start, textOf((prompt[start] as M).content)]);
    const key = createHash("sha256").update(turn).digest("hex");
    const [first, ...later] = this.#record(key, prompt.length - 1 - start, block);
    return prompt.flatMap((message, index) => {
      const step = index - start;
      if (step === 0) return first?.text ? [opened(message, first.text)] : [message];
      if (step <= (first?.step ?? 0)) return withoutThinking(message);
      const news = later.find((each) => each.step === step);
      return news ? followed(message, asNews(news.text)) : [message];
    });
  }

  #record(key: string, step: number, text: string): Blocks {
    const time = performance.now();
    for (const [oldest, sent] of this.#turns) {
      if (this.#turns.size <= OPEN_TURNS && sent.time >= time - IDLE_MS) break;
      this.#turns.delete(oldest);
    }
    // A retry or a replay discards the blocks sent from this step on.
    const blocks = this.#turns.get(key)?.blocks.filter((each) => each.step < step) ?? [];
    if (blocks.at(-1)?.text !== text) blocks.push({ step, text });
    this.#turns.delete(key);
    this.#turns.set(key, { blocks, time });
    return blocks;
  }
}

/** A supervisor hands its own prompt, block and all, to the agent that it delegates to. */
export function withoutBlocks<M extends Message>(prompt: readonly M[]): M[] {
  return prompt.flatMap((message) => without(message, (part) => !!part.providerOptions?.troth));
}

/** Removes Claude's signed thinking. Other providers need their reasoning sent back. */
function withoutThinking<M extends Message>(message: M): M[] {
  const isSigned = (options?: Record<string, unknown>) => options?.signature ?? options?.redactedData;
  return without(
    message,
    (part) =>
      part.type === "reasoning" &&
      Object.entries(part.providerOptions ?? {}).some(
        ([provider, options]) => provider !== "google" && isSigned(options),
      ),
  );
}

function without<M extends Message>(message: M, isUnwanted: (part: Part) => boolean): M[] {
  const parts = partsOf(message);
  const content = parts.filter((part) => !isUnwanted(part));
  if (content.length === parts.length) return [message];
  return content.length ? [{ ...message, content }] : [];
}

function opened<M extends Message>(message: M, block: string): M {
  return { ...message, content: [blockPart(block), ...partsOf(message)] };
}

/** The news goes inside the last result, since a user message would end the turn for Gemini and Claude. */
function followed<M extends Message>(message: M, news: string): M[] {
  const parts = partsOf(message);
  const at = message.role === "tool" ? parts.findLastIndex(({ type }) => type === "tool-result") : -1;
  const result = parts[at];
  if (!result?.output) return [message, userMessage(news)];
  const { type, value } = result.output;
  const output =
    type === "content"
      ? { ...result.output, value: [...(value as Part[]), { type: "text", text: news }] }
      : {
          ...result.output,
          type: /text|json/.test(type) ? type.replace("json", "text") : "error-text",
          value: `${outputOf(result)}\n\n${news}`,
        };
  return [{ ...message, content: parts.with(at, { ...result, output }) }];
}

function userMessage<M extends Message>(block: string): M {
  return { role: "user", content: [blockPart(block)] } as unknown as M;
}

function blockPart(text: string): Part {
  return { type: "text", text, providerOptions: { troth: { block: true } } };
}

function asNews(block: string): string {
  return (block || BLOCK.empty).replace(`\n${BLOCK.close}`, `\n${BLOCK.news}\n${BLOCK.close}`);
}
