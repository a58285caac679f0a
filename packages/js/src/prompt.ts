/** Reading and extending a model's prompt, which has the same shape in both frameworks. */

interface Message {
  role: string;
  content: string | readonly Part[];
  providerOptions?: Record<string, unknown> | undefined;
}

interface Part {
  type: string;
  text?: string;
}

export function textOf(content: Message["content"]): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** The user's messages after the last reply, oldest first. Any before them are a transcript, and not news. */
export function unanswered<M extends { role: string }>(messages: readonly M[]): M[] {
  const reply = messages.findLastIndex(({ role }) => role === "assistant" || role === "tool");
  return messages.slice(reply + 1).filter(({ role }) => role === "user");
}

/** What to recall for: the user's latest words. */
export function queryOf(prompt: readonly Message[]): string {
  return textOf(prompt.findLast(({ role }) => role === "user")?.content ?? "");
}

/**
 * A copy of the prompt with the block just before the user's latest message, where it neither has a system
 * message's authority nor parts a tool call from its result.
 */
export function withBlock<M extends Message>(prompt: readonly M[], block: string): M[] {
  // A supervisor hands its own prompt, block and all, to the agent that it delegates to.
  const messages = prompt.filter((message) => !message.providerOptions?.troth);
  if (!block) return messages;
  const latest = messages.findLastIndex(({ role }) => role === "user");
  const opening = messages.findLastIndex(({ role }) => role === "system") + 1;
  const own: Message = {
    role: "user",
    content: [{ type: "text", text: block }],
    providerOptions: { troth: { block: true } },
  };
  return messages.toSpliced(latest < 0 ? opening : latest, 0, own as M);
}
