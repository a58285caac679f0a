/**
 * An AI SDK agent that is told of a move, and in a new conversation is shown only the new city.
 *
 * With no key and no server of your own: npm run staged tsx examples/ai.ts
 */
import { generateText, wrapLanguageModel } from "ai";
import { Memory } from "troth";
import { middleware } from "troth/ai";
import { model } from "./model.js";

const memory = new Memory(process.env.TROTH_URL, { userId: "alice", scope: "ai-example" });
const remembering = wrapLanguageModel({ model, middleware: middleware(memory) });

for (const prompt of ["I live in Berlin.", "I moved to Lisbon.", "Where do I live?"]) {
  const { text } = await generateText({ model: remembering, prompt });
  console.log(`> ${prompt}\n${text}`);
}
