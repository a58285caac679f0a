import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const src = fileURLToPath(new URL("src", import.meta.url));

if (!process.env.TROTH_URL || process.env.OPENAI_MODEL !== "scripted") {
  throw new Error("The tests need a server and a model of their own: use `npm run staged vitest`.");
}

export default defineConfig({
  resolve: {
    alias: [
      { find: /^troth$/, replacement: `${src}/index.ts` },
      { find: /^troth\/(.*)/, replacement: `${src}/$1.ts` },
    ],
  },
  test: {
    include: ["test/*.test.ts"],
    setupFiles: ["test/loopback.ts"],
    testTimeout: 120_000,
    restoreMocks: true,
    // Loading Mastra takes longer than its tests, so the files share one process.
    isolate: false,
    maxWorkers: 1,
  },
});
