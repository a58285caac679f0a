/** What worker.ts asks of a framework. A driver only wires things up; it asserts nothing. */
import type { LanguageModel } from "ai";
import type { Memory, Need, Origin, Who } from "troth";
import type { ZodObject } from "zod";

export type Input = Record<string, unknown>;

export interface Setup {
  memory: Memory;
  model: Extract<LanguageModel, { specificationVersion: "v4" }>;
  modelUrl: string;
  backend: boolean;
  tools: boolean;
  origin: Origin;
  prompt: string;
  capture: boolean | "user" | "all";
  shared: string[];
  provider: "chat" | "anthropic" | "gemini" | "responses" | "responses-chained";
  who?: () => Who;
  action?: {
    name: string;
    description: string;
    inputSchema: ZodObject;
    execute(input: Input): Promise<string>;
  };
  needs: Need<Input>[];
}

export interface Turn {
  parts: string[];
  user: string | null;
  conversation: string;
  history: ["user" | "assistant", string][];
}

export type Driver = Record<"run" | "stream" | "delegate" | "saved", (turn: Turn) => Promise<string>> & {
  /** Runs the turn on another agent, whose one tool is `colleague`. */
  runWithTool(turn: Turn, colleague: () => Promise<string>): Promise<string>;
};

export function transcript({ history }: Turn) {
  return history.map(([role, content]) => ({ role, content }) as { role: "user"; content: string });
}

export function message({ parts }: Turn) {
  return { role: "user" as const, content: parts.map((text) => ({ type: "text" as const, text })) };
}
