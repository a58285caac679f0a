import { InvalidInput, MissingUser } from "./generated/errors.js";
import { Methods } from "./generated/methods.js";
import { current, firstOf, space } from "./identity.js";
import { type Route, Transport, type TransportOptions } from "./transport.js";

export interface MemoryOptions extends TransportOptions {
  /** Whom the memory is about. Without it, use `forUser` or `context`. */
  userId?: string | undefined;
  /** Keeps this memory apart from the same user's others. */
  scope?: string | undefined;
}

/** The memory that a Troth server holds. It keeps no state, so one serves a whole process. */
export class Memory extends Methods {
  readonly userId: string | undefined;
  readonly scope: string | undefined;
  readonly #url: string | undefined;
  readonly #options: MemoryOptions;
  #transport: Transport;
  #overridesContext = false;

  /** @param url The address of `troth serve`. By default `TROTH_URL`. */
  constructor(url?: string, options: MemoryOptions = {}) {
    super();
    this.#transport = new Transport(url, options);
    this.#url = url;
    this.#options = options;
    this.userId = options.userId;
    this.scope = options.scope;
  }

  /** A cheap view of one user's memory, in this memory's scope unless another is given. */
  forUser(userId: string, scope: string | undefined = this.scope): Memory {
    if (userId == null) throw new MissingUser(`forUser got ${userId}; pass the id of the user`);
    const view = new Memory(this.#url, { ...this.#options, userId, scope });
    view.#transport = this.#transport;
    view.#overridesContext = true;
    return view;
  }

  /** @internal */
  get transport(): Transport {
    return this.#transport;
  }

  protected async call<Result>(route: Route, given: object): Promise<Result> {
    const { signal, ...fields } = given as { signal?: AbortSignal } & Record<string, unknown>;
    if ("user_id" in fields || "scope" in fields) {
      throw new InvalidInput("user_id and scope aren't options; use forUser(userId, scope)");
    }
    if ("value" in fields && fields.value === undefined) {
      // JSON would leave it out, and `retract` would end the whole slot.
      throw new InvalidInput("value: undefined is not a JSON value");
    }
    const who = this.#overridesContext
      ? firstOf({ userId: this.userId, scope: this.scope }, current())
      : current();
    if (route.personal && !fields.all_users) Object.assign(fields, space(who, this));
    if (route.spoken) fields.source ??= who.source;
    return this.#transport.post(route, fields, signal);
  }
}
