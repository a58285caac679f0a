/** The model that the examples talk to: any behind an OpenAI-compatible endpoint. */
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";

const { OPENAI_BASE_URL = "https://api.openai.com/v1", OPENAI_API_KEY, OPENAI_MODEL } = process.env;
if (!OPENAI_MODEL) throw new Error("Set OPENAI_MODEL, or use `npm run staged` for a scripted model.");

const provider = createOpenAICompatible({
  name: "example",
  baseURL: OPENAI_BASE_URL,
  apiKey: OPENAI_API_KEY,
});

export const model = provider(OPENAI_MODEL);
