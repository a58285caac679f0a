import { generateText, isStepCount, type ModelMessage, streamText, tool, wrapLanguageModel } from "ai";
import { context } from "troth";
import { guard, middleware, tools } from "troth/ai";
import { z } from "zod";
import { type Driver, message, type Setup, type Turn, transcript } from "./driver.js";

export function aiSdk({ memory, model, action, needs, who, origin, ...setup }: Setup): Driver {
  const own = action ? { [action.name]: tool(action) } : {};
  const agent = {
    model: setup.backend ? wrapLanguageModel({ model, middleware: middleware(memory, { who }) }) : model,
    instructions: setup.prompt,
    tools: {
      ...(setup.tools ? tools(memory, { who, origin }) : {}),
      ...(needs.length ? guard(memory, own, needs, { who }) : own),
    },
    stopWhen: isStepCount(5),
  };
  const conversations = new Map<string, ModelMessage[]>();
  const forUser = <Result>(turn: Turn, work: () => Result) =>
    context({ userId: turn.user ?? undefined }, work);

  async function converse(turn: Turn, call: typeof generateText | typeof streamText) {
    const messages = [...(conversations.get(turn.conversation) ?? transcript(turn)), message(turn)];
    const result = await forUser(turn, () => call({ ...agent, messages }));
    conversations.set(turn.conversation, [...messages, ...(await result.responseMessages)]);
    return result.text;
  }

  return {
    run: (turn) => converse(turn, generateText),
    stream: (turn) => converse(turn, streamText),
    saved: async (turn) => JSON.stringify(conversations.get(turn.conversation)),
    async delegate(turn) {
      const colleague = tool({
        inputSchema: z.object({ request: z.string() }),
        execute: async ({ request }) => (await generateText({ ...agent, prompt: request })).text,
      });
      const call = { model, tools: { colleague }, prompt: "Ask your colleague." };
      return (await forUser(turn, () => generateText(call))).text;
    },
  };
}
