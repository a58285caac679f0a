import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";

const at = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

test.each(["ai", "mastra"])("examples/%s.ts is shown only the new city", async (name) => {
  const print = vi.spyOn(console, "log").mockImplementation(() => {});
  await import(at(`examples/${name}.ts`));
  const [last] = print.mock.lastCall ?? [];
  expect(last).toMatch(/^> Where do I live\?.*<memory>.*Lisbon/s);
  expect(last).not.toContain("Berlin");
});

const sections = readdirSync(at("build/snippets")).filter((name) => name.endsWith(".page.ts"));

test.each(sections)("the manual's %s runs, and logs no error", async (name) => {
  vi.spyOn(console, "log").mockImplementation(() => {});
  const log = vi.spyOn(console, "error");
  await import(at(`build/snippets/${name}`));
  expect(log).not.toHaveBeenCalled();
});
