// Written by `npm run generate`, from the Python package. Don't edit it.

/** The root of all of Troth's errors. */
export class TrothError extends Error {
  override name = "TrothError";
}

/** An argument or a file is malformed. Nothing was stored. */
export class InvalidInput extends TrothError {
  override name = "InvalidInput";
}

/** The call doesn't say whose memory it is about. */
export class MissingUser extends TrothError {
  override name = "MissingUser";
}

/** The policy, or the caller's key, forbids this. */
export class Denied extends TrothError {
  override name = "Denied";
}

/** No such id in this space. */
export class NotFound extends TrothError {
  override name = "NotFound";
}

/** The request no longer fits what is stored, such as a ruling on a change that has lapsed. */
export class Conflict extends TrothError {
  override name = "Conflict";
}

/** The store can't be opened, read or written. */
export class StoreError extends TrothError {
  override name = "StoreError";
}

/** A model gave no usable reply. A message that it was reading is stored all the same. */
export class ReaderError extends TrothError {
  override name = "ReaderError";
}

/** The API key is missing, unknown or revoked. */
export class Unauthenticated extends Denied {
  override name = "Unauthenticated";
}

/** An input is past a stated limit. Nothing was stored. */
export class LimitExceeded extends InvalidInput {
  override name = "LimitExceeded";
}

/** The master key is missing, malformed, or not the one that sealed this store. */
export class WrongKey extends StoreError {
  override name = "WrongKey";
}

/** Stored entries fail their check. `verify` names the first bad one. */
export class LedgerDamaged extends StoreError {
  override name = "LedgerDamaged";
}

/** The database or server didn't answer. Retry with the same idempotency key. */
export class Unavailable extends StoreError {
  override name = "Unavailable";
}
