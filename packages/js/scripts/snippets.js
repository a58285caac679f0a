// Copies the manual's TypeScript to build/snippets, one module a section, for tsc to check and Vitest to run.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const at = (path) => new URL(path, import.meta.url);
const folder = at("../build/snippets/");

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
copyFileSync(at("../examples/model.ts"), new URL("model.ts", folder));

for (const section of readFileSync(at("../../../docs/typescript.md"), "utf8").split(/^##? /m)) {
  const blocks = [...section.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code]) => code);
  const title = section.split("\n")[0].toLowerCase().replace(/\W+/g, "-");
  if (blocks.length) writeFileSync(new URL(`${title}.page.ts`, folder), blocks.join("\n"));
}
