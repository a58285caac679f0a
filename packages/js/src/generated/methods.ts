// Written by `npm run generate`, from the Python package. Don't edit it.

import type { Route } from "../transport.js";
import type { Schemas } from "./schema.js";

type Options<Request extends keyof Schemas, Given extends string> = Omit<
  Schemas[Request],
  Given | "user_id" | "scope"
> & { signal?: AbortSignal };

export abstract class Methods {
  protected abstract call<Result>(route: Route, fields: object): Promise<Result>;

  /** Stores a message, or a list of chat messages, whole, and reads facts from what the user said. */
  remember(
    text: Schemas["RememberRequest"]["text"],
    options?: Options<"RememberRequest", "text">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "remember", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, text });
  }

  /** Runs unread messages through the current reader. */
  reread(
    ids?: Schemas["RereadRequest"]["ids"],
    options?: Options<"RereadRequest", "ids">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "reread", personal: true };
    return this.call(route, { ...options, ids });
  }

  /** Gives a slot one value. */
  set(
    subject: Schemas["SetRequest"]["subject"],
    predicate: Schemas["SetRequest"]["predicate"],
    value: Schemas["SetRequest"]["value"],
    options?: Options<"SetRequest", "subject" | "predicate" | "value">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "set", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, subject, predicate, value });
  }

  /** Adds to a list. `item` says which entry ("warfarin") a value ("warfarin 5 mg") is about. */
  add(
    subject: Schemas["AddRequest"]["subject"],
    predicate: Schemas["AddRequest"]["predicate"],
    value: Schemas["AddRequest"]["value"],
    options?: Options<"AddRequest", "subject" | "predicate" | "value">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "add", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, subject, predicate, value });
  }

  /** Ends one value or item, or the whole slot, and nothing else. */
  retract(
    subject: Schemas["RetractRequest"]["subject"],
    predicate: Schemas["RetractRequest"]["predicate"],
    options?: Options<"RetractRequest", "subject" | "predicate">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "retract", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, subject, predicate });
  }

  /** Reconciles many claims in one atomic commit. */
  write(
    claims: Schemas["WriteRequest"]["claims"],
    options?: Options<"WriteRequest", "claims">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "write", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, claims });
  }

  /** Records an attempt or an observation in working memory. No claim is read from it. */
  observe(
    text: Schemas["ObserveRequest"]["text"],
    options?: Options<"ObserveRequest", "text">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "observe", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, text });
  }

  /** Archives dead ends and keeps the lesson, in one commit. Gates apply. */
  prune(
    options?: Options<"PruneRequest", never>,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "prune", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options });
  }

  /** Records what an action rested on, as it stands now. */
  recordDecision(
    summary: Schemas["RecordDecisionRequest"]["summary"],
    ids?: Schemas["RecordDecisionRequest"]["ids"],
    options?: Options<"RecordDecisionRequest", "summary" | "ids">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "record_decision", personal: true, spoken: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, summary, ids });
  }

  /** Returns what holds in a slot. */
  get(
    subject: Schemas["GetRequest"]["subject"],
    predicate: Schemas["GetRequest"]["predicate"],
    options?: Options<"GetRequest", "subject" | "predicate">,
  ): Promise<Schemas["Belief"]> {
    const route = { path: "get", personal: true, repeatable: true };
    return this.call(route, { ...options, subject, predicate });
  }

  /** Says whether an action may rest on a slot. */
  check(
    subject: Schemas["CheckRequest"]["subject"],
    predicate: Schemas["CheckRequest"]["predicate"],
    options?: Options<"CheckRequest", "subject" | "predicate">,
  ): Promise<Schemas["Verdict"]> {
    const route = { path: "check", personal: true, repeatable: true };
    return this.call(route, { ...options, subject, predicate });
  }

  /** Returns the facts and turns for a query, and their text for a prompt. It calls no chat model. */
  recall(
    query?: Schemas["RecallRequest"]["query"],
    options?: Options<"RecallRequest", "query">,
  ): Promise<Schemas["Recall"]> {
    const route = { path: "recall", personal: true, repeatable: true };
    return this.call(route, { ...options, query });
  }

  /** Lists stored turns, oldest first, each with the changes that it made. */
  messages(
    thread?: Schemas["MessagesRequest"]["thread"],
    options?: Options<"MessagesRequest", "thread">,
  ): Promise<Schemas["StoredMessage"][]> {
    const route = { path: "messages", personal: true, repeatable: true };
    return this.call(route, { ...options, thread });
  }

  /** Has the model answer a question from a recall. */
  ask(
    question: Schemas["AskRequest"]["question"],
    options?: Options<"AskRequest", "question">,
  ): Promise<Schemas["Answer"]> {
    const route = { path: "ask", personal: true, repeatable: true };
    return this.call(route, { ...options, question });
  }

  /** Lists facts in the order that they were recorded. */
  facts(
    options?: Options<"FactsRequest", never>,
  ): Promise<Schemas["Fact"][]> {
    const route = { path: "facts", personal: true, repeatable: true };
    return this.call(route, { ...options });
  }

  /** Lists the values that a slot, or each of a subject's slots, has had, oldest first. */
  history(
    subject: Schemas["HistoryRequest"]["subject"],
    predicate?: Schemas["HistoryRequest"]["predicate"],
    options?: Options<"HistoryRequest", "subject" | "predicate">,
  ): Promise<Schemas["Fact"][]> {
    const route = { path: "history", personal: true, repeatable: true };
    return this.call(route, { ...options, subject, predicate });
  }

  /** Lists held changes and contested values, oldest first. */
  pending(
    options?: Options<"PendingRequest", never>,
  ): Promise<Schemas["Fact"][]> {
    const route = { path: "pending", personal: true, repeatable: true };
    return this.call(route, { ...options });
  }

  /** Lists recorded decisions, or recorded recalls, oldest first. */
  decisions(
    options?: Options<"DecisionsRequest", never>,
  ): Promise<Schemas["Decision"][]> {
    const route = { path: "decisions", personal: true, repeatable: true };
    return this.call(route, { ...options });
  }

  /** Lists who has a memory here. */
  users(
    options?: Options<"UsersRequest", never>,
  ): Promise<string[]> {
    const route = { path: "users", repeatable: true };
    return this.call(route, { ...options });
  }

  /** Returns the tenant's slots, trust scores, policy and signing sources. */
  rules(
    options?: Options<"RulesRequest", never>,
  ): Promise<Schemas["Rules"]> {
    const route = { path: "rules", repeatable: true };
    return this.call(route, { ...options });
  }

  /** Finds what deserves a look. It never writes. */
  inspect(
    options?: Options<"InspectRequest", never>,
  ): Promise<Schemas["Finding"][]> {
    const route = { path: "inspect", personal: true, repeatable: true };
    return this.call(route, { ...options });
  }

  /** Returns the next page of the change feed. */
  changes(
    after?: Schemas["ChangesRequest"]["after"],
    options?: Options<"ChangesRequest", "after">,
  ): Promise<Schemas["Feed"]> {
    const route = { path: "changes", personal: true, repeatable: true };
    return this.call(route, { ...options, after });
  }

  /** Applies a held change with its group, or picks one side of a contest. */
  approve(
    id: Schemas["ApproveRequest"]["id"],
    options?: Options<"ApproveRequest", "id">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "approve", personal: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, id });
  }

  /** Turns down a held change with its group, or one side of a contest. */
  reject(
    id: Schemas["RejectRequest"]["id"],
    options?: Options<"RejectRequest", "id">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "reject", personal: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, id });
  }

  /** Takes back a message, a fact or a ruling as a mistake, so that what held before it holds again. */
  undo(
    id: Schemas["UndoRequest"]["id"],
    options?: Options<"UndoRequest", "id">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "undo", personal: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, id });
  }

  /** Replaces or ends a value on a reviewer's own word. It's a ruling, so it waits at no gate. */
  correct(
    id: Schemas["CorrectRequest"]["id"],
    options?: Options<"CorrectRequest", "id">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "correct", personal: true, keyed: true, repeatable: true };
    return this.call(route, { ...options, id });
  }

  /** Signs the tips of the tenant's logs. Keep the result somewhere else. */
  checkpoint(
    options?: Options<"CheckpointRequest", never>,
  ): Promise<Schemas["Checkpoint"]> {
    const route = { path: "checkpoint", repeatable: true };
    return this.call(route, { ...options });
  }

  /** Checks every entry of the tenant's logs, and that they still hold a checkpoint. */
  verify(
    checkpoint?: Schemas["VerifyRequest"]["checkpoint"],
    options?: Options<"VerifyRequest", "checkpoint">,
  ): Promise<Schemas["Verification"]> {
    const route = { path: "verify", repeatable: true };
    return this.call(route, { ...options, checkpoint });
  }

  /** Removes for good a subject, a slot, a value or message by its id, a thread, old turns, or the user. */
  erase(
    options?: Options<"EraseRequest", never>,
  ): Promise<Schemas["Erasure"]> {
    const route = { path: "erase", personal: true, keyed: true, repeatable: true };
    return this.call(route, { ...options });
  }

  /** Keeps the intact entries of a damaged log, and drops the rest for good. */
  salvage(
    log: Schemas["SalvageRequest"]["log"],
    options?: Options<"SalvageRequest", "log">,
  ): Promise<Schemas["Repair"]> {
    const route = { path: "salvage" };
    return this.call(route, { ...options, log });
  }

  /** Declares slots for the tenant, or changes them. */
  declare(
    slots: Schemas["DeclareRequest"]["slots"],
    options?: Options<"DeclareRequest", "slots">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "declare", keyed: true, repeatable: true };
    return this.call(route, { ...options, slots });
  }

  /** Scores a source from -1 to 1, for one predicate or for all. */
  trust(
    source: Schemas["TrustRequest"]["source"],
    score: Schemas["TrustRequest"]["score"],
    predicate?: Schemas["TrustRequest"]["predicate"],
    options?: Options<"TrustRequest", "source" | "score" | "predicate">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "trust", keyed: true, repeatable: true };
    return this.call(route, { ...options, source, score, predicate });
  }

  /** Replaces the tenant's policy. */
  setPolicy(
    policy: Schemas["SetPolicyRequest"]["policy"],
    options?: Options<"SetPolicyRequest", "policy">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "set_policy", keyed: true, repeatable: true };
    return this.call(route, { ...options, policy });
  }

  /** Has a source sign all that it says from now on. A second call rotates its key. */
  registerSigner(
    source: Schemas["RegisterSignerRequest"]["source"],
    public_key: Schemas["RegisterSignerRequest"]["public_key"],
    options?: Options<"RegisterSignerRequest", "source" | "public_key">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "register_signer", keyed: true, repeatable: true };
    return this.call(route, { ...options, source, public_key });
  }

  /** Revokes a source's key. What it says is quarantined until it has a new one. */
  revokeSigner(
    source: Schemas["RevokeSignerRequest"]["source"],
    options?: Options<"RevokeSignerRequest", "source">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "revoke_signer", keyed: true, repeatable: true };
    return this.call(route, { ...options, source });
  }

  /** Makes an API key for the tenant. Its secret is returned this once. */
  createKey(
    name: Schemas["CreateKeyRequest"]["name"],
    role: Schemas["CreateKeyRequest"]["role"],
    options?: Options<"CreateKeyRequest", "name" | "role">,
  ): Promise<Schemas["ApiKey"]> {
    const route = { path: "create_key" };
    return this.call(route, { ...options, name, role });
  }

  /** Lists the tenant's API keys, without their secrets. */
  listKeys(
    options?: Options<"ListKeysRequest", never>,
  ): Promise<Schemas["ApiKey"][]> {
    const route = { path: "list_keys", repeatable: true };
    return this.call(route, { ...options });
  }

  /** Revokes an API key at once, on every server. */
  revokeKey(
    name: Schemas["RevokeKeyRequest"]["name"],
    options?: Options<"RevokeKeyRequest", "name">,
  ): Promise<Schemas["Receipt"]> {
    const route = { path: "revoke_key", keyed: true, repeatable: true };
    return this.call(route, { ...options, name });
  }
}
