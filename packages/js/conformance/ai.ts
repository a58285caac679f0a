import {
  generateText,
  isStepCount,
  type ModelMessage,
  type PrepareStepFunction,
  streamText,
  type ToolSet,
  tool,
  wrapLanguageModel,
} from "ai";
import { context } from "troth";
import { guard, middleware, tools } from "troth/ai";
import { z } from "zod";
import { type Driver, message, type Setup, type Turn, transcript } from "./driver.js";

export function aiSdk({ memory, model, action, needs, who, origin, shared, ...setup }: Setup): Driver {
  const own = action ? { [action.name]: tool(action) } : {};
  const chained = setup.provider === "responses-chained";
  const options = { who, shared, chained, capture: setup.capture };
  const agent = {
    model: setup.backend ? wrapLanguageModel({ model, middleware: middleware(memory, options) }) : model,
    instructions: setup.prompt,
    tools: {
      ...(setup.tools ? tools(memory, { who, origin, shared }) : {}),
      ...(needs.length ? guard(memory, own, needs, { who }) : own),
    },
    stopWhen: isStepCount(5),
  };
  const conversations = new Map<string, ModelMessage[]>();
  const lastResponses = new Map<string, string>();
  const forUser = <Result>(turn: Turn, work: () => Result) =>
    context({ userId: turn.user ?? undefined }, work);

  async function converse(turn: Turn, call: typeof generateText | typeof streamText) {
    const messages = [...(conversations.get(turn.conversation) ?? transcript(turn)), message(turn)];
    const troth = { thread: turn.conversation };
    // A chain sends only what has come since the last response.
    const prepareStep: PrepareStepFunction<ToolSet> = ({ steps, messages: all }) => {
      const previousResponseId = steps.at(-1)?.response.id ?? lastResponses.get(turn.conversation);
      const providerOptions = { troth, openai: { previousResponseId } };
      return chained ? { messages: all.slice(-1), providerOptions } : undefined;
    };
    const result = await forUser(turn, () =>
      call({ ...agent, messages, prepareStep, providerOptions: { troth } }),
    );
    lastResponses.set(turn.conversation, (await result.finalStep).response.id);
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
    async runWithTool(turn, execute) {
      const colleague = tool({ inputSchema: z.object({ request: z.string() }), execute });
      const call = { model, tools: { colleague }, messages: [message(turn)] };
      return (await forUser(turn, () => generateText(call))).text;
    },
  };
}
