/** Row 17 in Node: the ways in which a tool can start another agent. */
import { AsyncResource } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import type { Driver, Turn } from "./driver.js";

type Work = () => Promise<string>;

const noContext = new AsyncResource("queue");

const WAYS = {
  all: (work: Work) => Promise.all([work()]),
  race: (work: Work) => Promise.race([work(), sleep(60_000, "", { ref: false })]),
  timer: (work: Work) => new Promise((resolve) => setTimeout(() => resolve(work()))),
  queue: (work: Work) => noContext.runInAsyncScope(work),
};

export type Way = keyof typeof WAYS | "left_running";

/** Runs `work` from the tool of another agent, for the turn's user. */
export async function runSubAgent(driver: Driver, turn: Turn, way: Way, work: Work): Promise<string> {
  let background: Promise<string> | undefined;
  let endTurn = () => {};
  const turnIsOver = new Promise<void>((resolve) => {
    endTurn = resolve;
  });
  const outer = { ...turn, parts: ["Ask your colleague."], conversation: crypto.randomUUID() };
  const reply = await driver.runWithTool(outer, async () => {
    if (way === "left_running") background = turnIsOver.then(work);
    else await WAYS[way](work);
    return "Asked.";
  });
  endTurn();
  await background;
  return reply;
}
