/**
 * A Mastra agent that is told of a move, and in a new thread is shown only the new city.
 *
 * With no key and no server of your own: npm run staged tsx examples/mastra.ts
 */
import { Agent } from "@mastra/core/agent";
import { Memory } from "troth";
import { TrothProcessor } from "troth/mastra";
import { model } from "./model.js";

const memory = new Memory(process.env.TROTH_URL, { scope: "mastra-example" });
const agent = new Agent({
  id: "assistant",
  name: "Assistant",
  instructions: "You are a helpful assistant.",
  model,
  inputProcessors: [new TrothProcessor(memory)],
});

for (const prompt of ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]) {
  const { text } = await agent.generate(prompt, {
    memory: { resource: "alice", thread: crypto.randomUUID() },
  });
  console.log(`> ${prompt}\n${text}`);
}
