import { Agent } from "@mastra/core/agent";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Memory as Threads } from "@mastra/memory";
import { guard, TrothProcessor, tools } from "troth/mastra";
import { z } from "zod";
import { type Driver, message, type Setup, type Turn, transcript } from "./driver.js";

export function mastra({ memory, model, action, needs, who, origin, shared, ...setup }: Setup): Driver {
  const own = action ? { [action.name]: createTool({ id: action.name, ...action }) } : {};
  const chained = setup.provider === "responses-chained";
  const threads = new Threads({ storage: new InMemoryStore() });
  const common = {
    model,
    instructions: setup.prompt,
    memory: chained ? undefined : threads,
    inputProcessors: setup.backend
      ? [new TrothProcessor(memory, { who, shared, capture: setup.capture })]
      : [],
  };
  const agent = new Agent({
    ...common,
    id: "colleague",
    name: "Colleague",
    tools: {
      ...(setup.tools ? tools(memory, { who, origin, shared }) : {}),
      ...(needs.length ? guard(memory, own, needs, { who }) : own),
    },
  });
  const messages = (turn: Turn) => [...transcript(turn), message(turn)];
  // A chained driver holds one conversation, which the provider's server keeps.
  const kept =
    chained &&
    fetch(`${setup.modelUrl}/conversations`, { method: "POST", body: "{}" }).then(
      (reply) => reply.json() as Promise<{ id: string }>,
    );
  const options = async ({ user, conversation }: Turn) => ({
    ...(user === null ? {} : { memory: { resource: user, thread: conversation } }),
    ...(kept ? { providerOptions: { openai: { conversation: (await kept).id } } } : {}),
  });

  return {
    run: async (turn) => (await agent.generate(messages(turn), await options(turn))).text,
    stream: async (turn) => (await agent.stream(messages(turn), await options(turn))).text,
    saved: async (turn) => JSON.stringify(await threads.recall({ threadId: turn.conversation })),
    async delegate(turn) {
      const supervisor = new Agent({ ...common, id: "lead", name: "Lead", agents: { colleague: agent } });
      return (await supervisor.generate("Ask your colleague.", await options(turn))).text;
    },
    async runWithTool(turn, execute) {
      const inputSchema = z.object({ request: z.string() });
      const colleague = createTool({
        id: "colleague",
        description: "Asks a colleague.",
        inputSchema,
        execute,
      });
      const lead = new Agent({ ...common, id: "lead", name: "Lead", tools: { colleague } });
      return (await lead.generate(messages(turn), await options(turn))).text;
    },
  };
}
