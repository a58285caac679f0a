// Written by `npm run generate`, from the Python package. Don't edit it.

import type { Schemas } from "./schema.js";

export type Answer = Schemas["Answer"];
export type ApiKey = Schemas["ApiKey"];
export type Belief = Schemas["Belief"];
export type Briefing = Schemas["Briefing"];
export type Change = Schemas["Change"];
export type ChatMessage = Schemas["ChatMessage"];
export type Checkpoint = Schemas["Checkpoint"];
export type Claim = Schemas["Claim"];
export type Decision = Schemas["Decision"];
export type Erasure = Schemas["Erasure"];
export type Event = Schemas["Event"];
export type Fact = Schemas["Fact"];
export type Feed = Schemas["Feed"];
export type Finding = Schemas["Finding"];
export type Known = Schemas["Known"];
export type Leftover = Schemas["Leftover"];
export type Level = Schemas["Level"];
export type Message = Schemas["Message"];
export type Note = Schemas["Note"];
export type Origin = Schemas["Origin"];
export type Outcome = Schemas["Outcome"];
export type Policy = Schemas["Policy"];
export type Problem = Schemas["Problem"];
export type ProblemDetails = Schemas["ProblemDetails"];
export type Reading = Schemas["Reading"];
export type Recall = Schemas["Recall"];
export type Receipt = Schemas["Receipt"];
export type Restored = Schemas["Restored"];
export type Role = Schemas["Role"];
export type Rules = Schemas["Rules"];
export type State = Schemas["State"];
export type Status = Schemas["Status"];
export type Tip = Schemas["Tip"];
export type Verdict = Schemas["Verdict"];
export type Verification = Schemas["Verification"];
