import {
  Conflict,
  context,
  Denied,
  InvalidInput,
  Memory,
  MissingUser,
  NotFound,
  TrothError,
  Unauthenticated,
} from "troth";
import { describe, expect, test } from "vitest";
import { SERVER, said, someone } from "./stage.js";

describe("operations", () => {
  test("a changed fact replaces the old one", async () => {
    const memory = someone();
    await memory.remember("I live in Berlin.");
    expect((await memory.remember("I moved to Lisbon.")).outcome).toBe("superseded");
    const { text } = await memory.recall("Where do I live?");
    expect(text).toContain("Lisbon");
    expect(text).not.toContain("Berlin");
    const history = await memory.history("user", "city");
    expect(history.map(({ state }) => state)).toEqual(["superseded", "current"]);
  });

  test.each([0, false, "", "Grüße 👋", { deep: [1, null] }])("%j is a value", async (value) => {
    const memory = someone();
    await memory.set("user", "setting", value);
    expect(await memory.get("user", "setting")).toMatchObject({ status: "current", value });
  });

  test("a retraction's options are never taken for its value", async () => {
    const memory = someone();
    for (const value of ["tea", "coffee", "milk"]) await memory.add("user", "drink", value);
    await memory.retract("user", "drink", { value: "tea" });
    expect((await memory.get("user", "drink")).values).toEqual(["coffee", "milk"]);
    await memory.retract("user", "drink", { source: "user" });
    expect((await memory.get("user", "drink")).values).toEqual([]);
  });

  test.each([undefined, Number.NaN, 1n, new Set(["tea"]), new Date("never"), () => "tea"])(
    "%s, which JSON would drop, doesn't end the whole slot",
    async (value) => {
      const memory = someone();
      await memory.add("user", "drink", "tea");
      await expect(memory.retract("user", "drink", { value })).rejects.toThrow(InvalidInput);
      expect((await memory.get("user", "drink")).values).toEqual(["tea"]);
    },
  );

  test("a held change waits for a ruling", async () => {
    const memory = someone();
    await memory.set("user", "plan", "Free");
    await memory.set("user", "plan", "Pro", { source: "agent", origin: "inferred" });
    const [held] = await memory.pending();
    expect((await memory.check("user", "plan")).allowed).toBe(false);
    await memory.approve(held?.id as string);
    expect((await memory.get("user", "plan")).value).toBe("Pro");
  });
});

describe("errors", () => {
  test("keep their class and their cause", async () => {
    const memory = someone();
    const { secret } = await memory.createKey(crypto.randomUUID(), "reader");
    const withKey = (apiKey: string) => new Memory(SERVER, { apiKey, userId: memory.userId });
    await memory.set("user", "plan", "Free", { idempotency_key: "once" });
    const failures = [
      [InvalidInput, /subject/, () => memory.get(" ", "plan")],
      [InvalidInput, /maxAge/, () => memory.check("user", "plan", { maxAge: "1h" } as never)],
      [NotFound, /zzzzzz/, () => memory.approve("zzzzzz")],
      [Conflict, /key/, () => memory.set("user", "plan", "Pro", { idempotency_key: "once" })],
      [Denied, /reader/, () => withKey(secret as string).remember("Hello.")],
      [Unauthenticated, /key/, () => withKey("wrong\nkey é").recall()],
      [Unauthenticated, /key/, () => withKey("").recall()],
    ] as const;
    for (const [Kind, cause, call] of failures) {
      const error = await call().catch((error) => error);
      expect(error).toBeInstanceOf(TrothError);
      expect([error.constructor, error.name]).toEqual([Kind, Kind.name]);
      expect(error.message).toMatch(cause);
    }
  });

  test.each(["memory.db", "", "postgresql://127.0.0.1/troth", "http://me:secret@127.0.0.1"])(
    "%j is no server's URL",
    (url) => {
      expect(() => new Memory(url)).toThrow(/^url: (?!.*secret)/);
    },
  );

  test.each([0, -1, 1.5, Number.POSITIVE_INFINITY])("%d is no time-out", (timeoutMs) => {
    expect(() => new Memory(SERVER, { timeoutMs })).toThrow(/^timeoutMs/);
  });
});

describe("identity", () => {
  const shared = new Memory();

  test("there is no default user", async () => {
    await expect(shared.recall()).rejects.toThrow(MissingUser);
    expect(() => shared.forUser(undefined as never)).toThrow(MissingUser);
    expect(await shared.users()).toBeInstanceOf(Array);
  });

  test("contexts that overlap stay apart, and give the source", async () => {
    const people = [someone(), someone()];
    const write = ({ userId }: Memory, at: number) =>
      context({ userId, source: "crm" }, async () => {
        await shared.recall();
        await shared.set("user", "locker", at);
      });
    await Promise.all(people.map(write));
    for (const [at, memory] of people.entries()) {
      expect(await memory.facts()).toMatchObject([{ value: at, source: "crm" }]);
    }
  });

  test("a context may not contradict the bound user, but a view outranks it", async () => {
    const [ann, bob] = [someone(), someone()];
    const bound = new Memory(SERVER, { userId: ann.userId });
    await context({ userId: bob.userId }, async () => {
      await expect(bound.set("user", "locker", 1)).rejects.toThrow(/bound to/);
      await ann.set("user", "locker", 2);
    });
    expect([await said(ann), await said(bob)]).toEqual([[2], []]);
  });

  test("scopes stay apart", async () => {
    const memory = someone();
    await memory.forUser(memory.userId, "work").set("user", "locker", 1);
    expect(await said(memory)).toEqual([]);
    expect(await context({ userId: memory.userId, scope: "work" }, () => said(shared))).toEqual([1]);
  });

  test("a user named in the wrong place is an error", async () => {
    expect(() => context({ user_id: "ann" } as never, () => {})).toThrow(InvalidInput);
    await expect(someone().recall("", { user_id: "ann" } as never)).rejects.toThrow(/forUser/);
  });
});
