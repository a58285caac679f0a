import { Agent } from "@mastra/core/agent";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Memory as Threads } from "@mastra/memory";
import { guard, TrothProcessor, tools } from "troth/mastra";
import { type Driver, message, type Setup, type Turn, transcript } from "./driver.js";

export function mastra({ memory, model, action, needs, who, origin, ...setup }: Setup): Driver {
  const own = action ? { [action.name]: createTool({ id: action.name, ...action }) } : {};
  const threads = new Threads({ storage: new InMemoryStore() });
  const shared = {
    model,
    instructions: setup.prompt,
    memory: threads,
    inputProcessors: setup.backend ? [new TrothProcessor(memory, { who })] : [],
  };
  const agent = new Agent({
    ...shared,
    id: "colleague",
    name: "Colleague",
    tools: {
      ...(setup.tools ? tools(memory, { who, origin }) : {}),
      ...(needs.length ? guard(memory, own, needs, { who }) : own),
    },
  });
  const messages = (turn: Turn) => [...transcript(turn), message(turn)];
  const options = ({ user, conversation }: Turn) =>
    user === null ? {} : { memory: { resource: user, thread: conversation } };

  return {
    run: async (turn) => (await agent.generate(messages(turn), options(turn))).text,
    stream: async (turn) => (await agent.stream(messages(turn), options(turn))).text,
    saved: async (turn) => JSON.stringify(await threads.recall({ threadId: turn.conversation })),
    async delegate(turn) {
      const supervisor = new Agent({ ...shared, id: "lead", name: "Lead", agents: { colleague: agent } });
      return (await supervisor.generate("Ask your colleague.", options(turn))).text;
    },
  };
}
