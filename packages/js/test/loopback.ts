/** Keeps a test run on this machine. A framework might swallow an error, so a stray request ends the process. */
process.env.MASTRA_TELEMETRY_DISABLED = "1";

const unguarded = globalThis.fetch;

globalThis.fetch = (target, options) => {
  const { hostname } = new URL(target instanceof Request ? target.url : target);
  if (hostname === "127.0.0.1") return unguarded(target, options);
  process.stderr.write(`A test may not leave loopback, and this one tried ${hostname}.\n`);
  process.exit(1);
};
