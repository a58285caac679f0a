/**
 * Recognises a model's prompt to a sub-agent where the tool call's async context was lost, as through a
 * queue: the prompt may still quote the arguments of a call that is running.
 */
import { TOOLS } from "./generated/kit.js";

const MIN_QUOTE_LENGTH = 16; // characters; a real user's message could contain a shorter argument by chance

const running = new Set<{ quotes: string[]; userId: string | undefined }>();

/** Notes a tool call until the returned function is called. Without a user, it applies to every user. */
export function startToolCall(name: string, input: unknown, userId: string | undefined): () => void {
  // A memory tool's arguments quote the user.
  const call = { quotes: Object.hasOwn(TOOLS, name) ? [] : textsIn(input), userId };
  running.add(call);
  return () => running.delete(call);
}

export function quotesAToolCall(text: string, userId: string | undefined): boolean {
  return [...running]
    .filter((call) => call.userId === undefined || call.userId === userId)
    .flatMap((call) => call.quotes)
    .some((quote) => quote === text.trim() || (quote.length >= MIN_QUOTE_LENGTH && text.includes(quote)));
}

function textsIn(value: unknown, seen = new Set<unknown>()): string[] {
  if (typeof value === "string") return [value.trim()];
  if (typeof value !== "object" || value === null || seen.has(value)) return [];
  seen.add(value); // a schema may have turned the input into anything
  return Object.values(value).flatMap((each) => textsIn(each, seen));
}
