"""Every error that Troth raises. Each keeps its class across HTTP."""


class TrothError(Exception):
    """The root of all of Troth's errors."""


class InvalidInput(TrothError, ValueError):
    """An argument or a file is malformed. Nothing was stored."""


class LimitExceeded(InvalidInput):
    """An input is past a stated limit. Nothing was stored."""


class MissingUser(TrothError):
    """The call doesn't say whose memory it is about."""


class NotFound(TrothError, LookupError):
    """No such id in this space."""


class Conflict(TrothError):
    """The request no longer fits what is stored, such as a ruling on a change that has lapsed."""


class Denied(TrothError):
    """The policy, or the caller's key, forbids this."""


class Unauthenticated(Denied):
    """The API key is missing, unknown or revoked."""


class ReaderError(TrothError):
    """A model gave no usable reply. A message that it was reading is stored all the same."""


class StoreError(TrothError):
    """The store can't be opened, read or written."""


class Unavailable(StoreError):
    """The database or server didn't answer. Retry with the same idempotency key."""


class WrongKey(StoreError):
    """The master key is missing, malformed, or not the one that sealed this store."""


class LedgerDamaged(StoreError):
    """Stored entries fail their check. `verify` names the first bad one."""
