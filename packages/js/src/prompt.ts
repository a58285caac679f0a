/** Reading a model's prompt, which has the same shape in both frameworks. */
import type { Schemas } from "./generated/schema.js";

export type Said = Schemas["KitMessage"];
export type ProviderOptions = Record<string, Record<string, unknown> | undefined>;

export interface Message {
  role: string;
  content: string | readonly Part[];
}

export interface Part {
  type: string;
  text?: string;
  providerOptions?: ProviderOptions | undefined;
  toolCallId?: string;
  toolName?: string;
  output?: { type: string; value?: unknown; reason?: string | undefined };
}

export function textOf(content: Message["content"]): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

export function partsOf({ content }: Message): readonly Part[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/** The user's messages after the last reply, oldest first. Earlier ones are history, and aren't new. */
export function unanswered<M extends { role: string }>(messages: readonly M[]): M[] {
  const reply = messages.findLastIndex(({ role }) => role === "assistant" || role === "tool");
  return messages.slice(reply + 1).filter(({ role }) => role === "user");
}

/** The index of the newest user turn, or -1. */
export function turnStart(prompt: readonly Message[]): number {
  return prompt.findLastIndex(({ role }) => role === "user");
}

/** What a tool returned, as the model reads it. */
export function outputOf({ output }: Part): string {
  if (output?.type === "content") return textOf(output.value as Part[]);
  if (output?.type === "execution-denied") return output.reason ?? "";
  return typeof output?.value === "string" ? output.value : (JSON.stringify(output?.value) ?? "");
}

export function toolResults(messages: readonly Message[]): Said[] {
  return messages
    .flatMap((message) => (message.role === "tool" ? partsOf(message) : []))
    .filter(({ type }) => type === "tool-result")
    .map((part) => ({
      role: "tool",
      id: part.toolCallId ?? "",
      name: part.toolName ?? null,
      text: outputOf(part),
    }));
}

const PREVIOUS_IDS = ["previousResponseId", "previousInteractionId"];

/** The setting, if any, by which a provider's server keeps the conversation. */
export function chainSetting(options: ProviderOptions | undefined, provider = ""): string | undefined {
  const given = Object.values(options ?? {});
  const own = options?.[provider.split(".")[0] as string] ?? {};
  return (
    [...PREVIOUS_IDS, "conversation"].find((name) => given.some((each) => each?.[name] != null)) ??
    PREVIOUS_IDS.find((name) => name in own) // a chain's first call has the key, but no id for it yet
  );
}
