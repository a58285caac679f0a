/** Whose memory a call is about, when the memory itself doesn't say. */
import { AsyncLocalStorage } from "node:async_hooks";
import { InvalidInput, MissingUser } from "./generated/errors.js";

/** The user that a turn is about, the scope of their memory, and the source that speaks. */
export interface Who {
  userId?: string | undefined;
  scope?: string | undefined;
  source?: string | undefined;
}

const FIELDS = ["userId", "scope", "source"];

const storage = new AsyncLocalStorage<Who>();

/** Runs `work`, and all that it starts, for this user. What is left out stays as it was. */
export function context<Result>(who: Who, work: () => Result): Result {
  return storage.run(firstOf(who, current()), work);
}

export function current(): Who {
  return storage.getStore() ?? {};
}

/** Each field from the first that gives it. */
export function firstOf(...choices: (Who | undefined)[]): Who {
  for (const who of choices) {
    // A misspelt field would otherwise leave the call to whichever user comes next.
    if (who != null && (typeof who !== "object" || !Object.keys(who).every((key) => FIELDS.includes(key)))) {
      throw new InvalidInput(`who: must be an object with no fields but ${FIELDS.join(", ")}`);
    }
  }
  const first = (field: keyof Who) => choices.find((who) => who?.[field] != null)?.[field];
  return { userId: first("userId"), scope: first("scope"), source: first("source") };
}

/** The fields that name a space on the wire. What a call says may not contradict what the memory is bound to. */
export function space(given: Who, bound: Who): { user_id: string; scope: string | null } {
  for (const field of ["userId", "scope"] as const) {
    if (given[field] != null && bound[field] != null && given[field] !== bound[field]) {
      throw new InvalidInput(
        `this call has ${field} ${JSON.stringify(given[field])}, but the memory is bound to ` +
          `${JSON.stringify(bound[field])}; open the memory without ${field} to serve several`,
      );
    }
  }
  const { userId, scope = null } = firstOf(given, bound);
  if (userId === undefined) {
    throw new MissingUser(
      "this call has no user: open the memory with userId, call forUser(...), run inside " +
        "context({ userId }, ...), or give an adapter `who`",
    );
  }
  return { user_id: userId, scope };
}
