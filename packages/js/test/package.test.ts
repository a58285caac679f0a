import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { said, someone } from "./stage.js";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

test("the packed package works outside the checkout, imported or required", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "troth-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", cwd]; // `npm test` has built it
  const tarball = execFileSync("npm", pack, { cwd: PACKAGE, encoding: "utf8" }).trim();
  mkdirSync(join(cwd, "node_modules/troth"), { recursive: true });
  execFileSync("tar", ["-xzf", tarball, "-C", "node_modules/troth", "--strip-components=1"], { cwd });
  const node = (code: string) => spawnSync("node", ["--eval", code], { cwd, encoding: "utf8" });

  const memory = someone();
  node(`new (require("troth").Memory)().forUser("${memory.userId}").remember("I live in Berlin.")`);
  expect(await said(memory)).toEqual(["Berlin"]);
  expect(node('import("troth/ai")').stderr).toContain("Cannot find package 'ai'");
  expect(node('import("troth/mastra")').stderr).toContain("Cannot find package '@mastra/core'");

  symlinkSync(join(PACKAGE, "node_modules/ai"), join(cwd, "node_modules/ai"));
  expect(node('console.log(Object.keys(require("troth/ai")).join())').stdout).toBe(
    "guard,middleware,tools\n",
  );
});

test("the lock holds no download address", () => {
  expect(readFileSync(join(PACKAGE, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});
