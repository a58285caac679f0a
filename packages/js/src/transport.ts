/** The way to a server. It retries what is safe to retry, so a lost reply never writes twice. */
import * as errors from "./generated/errors.js";
import { InvalidInput, LimitExceeded, StoreError, TrothError, Unavailable } from "./generated/errors.js";

export interface Route {
  path: string;
  /** It is about one user. */
  personal?: boolean;
  /** It takes a `source`. */
  spoken?: boolean;
  /** It takes an `idempotency_key`. */
  keyed?: boolean;
  /** Sending it twice is the same as sending it once. */
  repeatable?: boolean;
}

export interface TransportOptions {
  /** By default `TROTH_API_KEY`. */
  apiKey?: string | undefined;
  /** How long to wait for a reply. By default a minute. */
  timeoutMs?: number | undefined;
  /** In place of the global one, say for a proxy. */
  fetch?: typeof fetch | undefined;
}

const PAUSES_MS = [50, 200, 800]; // before each retry, give or take a half
const MAX_RETRY_AFTER_MS = 5000;
const MAX_TIMER_MS = 2 ** 31 - 1;
const NEVER_SENT = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

/** An attempt that another one might put right. */
class Setback {
  constructor(
    readonly error: TrothError,
    readonly mayHaveArrived: boolean,
    readonly retryAfterMs = 0,
  ) {}
}

export class Transport {
  readonly #url: string;
  readonly #headers: Record<string, string> = { "Content-Type": "application/json" };
  readonly #timeoutMs: number;
  readonly #fetch: typeof fetch | undefined;

  constructor(url: string | undefined, options: TransportOptions) {
    const { apiKey = process.env.TROTH_API_KEY, timeoutMs = 60_000 } = options;
    if (!(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs <= MAX_TIMER_MS)) {
      throw new InvalidInput(`timeoutMs: must be a whole number from 1 to ${MAX_TIMER_MS}`);
    }
    this.#url = checkedUrl(url ?? process.env.TROTH_URL);
    this.#timeoutMs = timeoutMs;
    this.#fetch = options.fetch;
    // Encoded, so that a key with a stray character is refused by the server like any wrong one.
    if (apiKey?.trim()) this.#headers.Authorization = `Bearer ${encodeURIComponent(apiKey.trim())}`;
  }

  async post<Result>(route: Route, fields: Record<string, unknown>, signal?: AbortSignal): Promise<Result> {
    const key = route.keyed ? (fields.idempotency_key ?? crypto.randomUUID()) : undefined;
    const body = encode(key === undefined ? fields : { ...fields, idempotency_key: key });
    const deadline = performance.now() + this.#timeoutMs;
    let mayHaveArrived = false;
    for (let attempt = 0; ; attempt++) {
      const outcome = await this.#attempt(route, body, signal);
      if (!(outcome instanceof Setback)) return outcome as Result;
      mayHaveArrived ||= outcome.mayHaveArrived;
      const pause = PAUSES_MS[attempt];
      const unsafe = mayHaveArrived && !route.repeatable;
      if (!pause || unsafe || outcome.retryAfterMs > MAX_RETRY_AFTER_MS || performance.now() > deadline) {
        if (unsafe) outcome.error.message += ". It may have taken effect; look before you repeat it";
        else if (mayHaveArrived && key) {
          outcome.error.message += `. It may have been stored; to be sure of it exactly once, repeat it with idempotency_key: "${key}"`;
        }
        throw outcome.error;
      }
      await sleep(outcome.retryAfterMs + pause * (0.5 + Math.random()), signal);
    }
  }

  async #attempt(route: Route, body: string, signal?: AbortSignal): Promise<object> {
    const timeout = AbortSignal.timeout(this.#timeoutMs);
    let response: Response;
    let text: string;
    try {
      response = await (this.#fetch ?? fetch)(`${this.#url}/v1/${route.path}`, {
        method: "POST",
        headers: this.#headers,
        body,
        redirect: "manual", // so that the key goes only to the address that was given
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      });
      text = await response.text();
    } catch (cause) {
      signal?.throwIfAborted();
      const { code = "", message } = ((cause as Error).cause ?? cause) as NodeJS.ErrnoException;
      const what = timeout.aborted ? `in ${this.#timeoutMs} ms (timeoutMs)` : `(${message || code})`;
      const error = new Unavailable(`no reply from the Troth server at ${this.#url} ${what}`, { cause });
      return new Setback(error, !NEVER_SENT.has(code));
    }
    const reply = decode(text);
    if (response.ok && reply) return reply;
    const error = ownError(reply) ?? foreignError(this.#url, response);
    if (!(error instanceof Unavailable)) throw error;
    return new Setback(
      error,
      response.status !== 429,
      Number(response.headers.get("Retry-After")) * 1000 || 0,
    );
  }
}

function checkedUrl(text: string | undefined): string {
  const url = text && URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new InvalidInput(
      "url: pass the address of `troth serve`, such as http://127.0.0.1:8765, or set TROTH_URL",
    );
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new InvalidInput("url: a server's URL has no password, query or fragment; pass the key as apiKey");
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function encode(fields: object): string {
  return JSON.stringify(fields, function (this: Record<string, unknown>, name, value: unknown) {
    // JSON would turn most of these into null or leave them out, and `retract` would end the whole slot.
    const isNumberless = typeof value === "number" && !Number.isFinite(value);
    const isBadDate = value === null && this[name] instanceof Date;
    const isForeign = ["bigint", "function", "symbol"].includes(typeof value);
    if (isNumberless || isBadDate || isForeign || value instanceof Map || value instanceof Set) {
      throw new InvalidInput(`${name}: ${String(this[name])} is not a JSON value`);
    }
    return value;
  });
}

function decode(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return value && typeof value === "object" ? value : undefined;
  } catch {
    return undefined;
  }
}

function ownError(reply: { type?: unknown; error?: unknown; detail?: unknown } = {}): TrothError | undefined {
  if (reply.type !== `urn:troth:error:${reply.error}`) return undefined;
  const Kind = Object.entries(errors).find(([name]) => name === reply.error)?.[1] ?? TrothError;
  return new Kind(String(reply.detail));
}

/** For an answer that Troth didn't write, such as a proxy's. */
function foreignError(url: string, { status, headers }: Response): TrothError {
  const answer = `${url} answered ${status}`;
  if (status === 408 || status === 429 || status >= 500) return new Unavailable(answer);
  if (status === 413) return new LimitExceeded(`${answer}; send less at once, or raise the proxy's limit`);
  if (headers.has("Location")) {
    return new StoreError(`${url} redirects, and the key isn't sent on; give the server's own address`);
  }
  return new StoreError(`${answer}, but not as Troth would; check the URL`);
}

/** Ends early on an abort, which the next attempt then throws. */
function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
}
