/** The real server and the scripted model that scripts/stage.py started. */
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Memory } from "troth";
import { onTestFinished, vi } from "vitest";

export const SERVER = process.env.TROTH_URL as string;

/** The memory of a user that no other test has. */
export function someone(): Memory & { userId: string } {
  return new Memory().forUser(crypto.randomUUID()) as Memory & { userId: string };
}

/** The value of every claim, repeats and all. */
export async function said(memory: Memory): Promise<unknown[]> {
  return (await memory.facts({ state: ["all"], repeats: true })).map((fact) => fact.value);
}

/** Ways for a tool to start some work without awaiting it directly. */
export const DETOURS: [string, (work: () => Promise<unknown>) => Promise<string>][] = [
  ["Promise.all", (work) => Promise.all([work()]).then(() => "Asked.")],
  ["a timer", (work) => new Promise((done) => setTimeout(() => done(work().then(() => "Asked."))))],
];

export const quietLog = () => vi.spyOn(console, "error").mockImplementation(() => {});

type Reply = string | { name: string; arguments: object } | Response;

/** A model that gives these replies in order, and the text of each request that it got. */
export function scripted(...replies: Reply[]) {
  const shown: string[] = [];
  const provider = createOpenAICompatible({
    name: "scripted",
    baseURL: process.env.OPENAI_BASE_URL as string,
    async fetch(url, request) {
      const body = JSON.parse(request?.body as string);
      const reply = replies.shift() ?? "OK.";
      shown.push(JSON.stringify(body.messages));
      return reply instanceof Response
        ? reply
        : fetch(url, { ...request, body: JSON.stringify({ ...body, reply }) });
    },
  });
  return { model: provider("scripted"), shown };
}

export type Fault = (response: ServerResponse, forward: () => Promise<Response>) => unknown;

/** A proxy before the server. Each fault takes one request, and the rest go through. */
export async function proxy(...faults: Fault[]) {
  const bodies: Record<string, unknown>[] = [];
  async function handle(request: IncomingMessage, response: ServerResponse) {
    const body = await text(request);
    bodies.push(JSON.parse(body));
    const headers = { Authorization: request.headers.authorization ?? "" };
    const forward = () => fetch(SERVER + request.url, { method: "POST", headers, body });
    const fault = faults.shift();
    if (fault) return fault(response, forward);
    const answer = await forward();
    return response.writeHead(answer.status).end(await answer.text());
  }
  const server = createServer(handle);
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => {
    server.closeAllConnections();
    return new Promise<void>((closed) => server.close(() => closed()));
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, bodies, close };
}

export const loseTheReply: Fault = async (response, forward) => {
  await forward();
  response.destroy();
};

export const neverAnswer: Fault = () => {};

export function answer(status: number, headers: Record<string, string> = {}): Fault {
  return (response) => response.writeHead(status, headers).end("<html>Not Troth</html>");
}
