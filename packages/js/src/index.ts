export * from "./generated/errors.js";
export { instructions } from "./generated/kit.js";
export type * from "./generated/types.js";
export { context, type Who } from "./identity.js";
export { type Need, ToolFailure, type ToolName } from "./kit.js";
export { Memory, type MemoryOptions } from "./memory.js";
