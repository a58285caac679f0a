"""A store together with its master key: finds and creates logs by name."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from troth._ledger.chain import CorruptLog
from troth._ledger.keys import HOW_TO_MAKE_ONE, KeyFile, MasterKey, fresh_key, from_environment, keyed_hash
from troth._ledger.log import Log, LogSecrets
from troth._ledger.sqlite import SqliteStore
from troth._ledger.sqlite_connection import IN_MEMORY
from troth._ledger.store import Commit, Listing, Row, Store
from troth._model.errors import InvalidInput, WrongKey
from troth._model.proofs import canonical

_PAGE_ROWS = 500


class Ledger:
    def __init__(self, store: Store, master: MasterKey, key_file: KeyFile | None = None) -> None:
        self.store, self.master, self.key_file = store, master, key_file

    @classmethod
    def open(cls, target: str) -> "Ledger":
        master = from_environment()
        key_file = None
        store: Store
        if target.startswith(("postgresql://", "postgres://")):
            if master is None:
                raise WrongKey(
                    f"PostgreSQL needs the master key in TROTH_KEY; make one with: {HOW_TO_MAKE_ONE}"
                )
            from troth._ledger.postgres import PostgresStore

            store = PostgresStore(target)
        elif "://" in target or "\0" in target:
            raise InvalidInput('target: must be a file path, ":memory:", postgresql://… or http(s)://…')
        else:
            store = sqlite = SqliteStore(target)
            key_file = None if master or target == IN_MEMORY else KeyFile(sqlite.path)
        try:
            key_id = store.key_id()
            if key_file:
                master = key_file.create() if key_id is None else key_file.load(key_id)
            ledger = cls(store, master or MasterKey(fresh_key()), key_file)
            if key_id is None:
                store.initialise(ledger.master.id)
            ledger.check_key()
        except BaseException:
            store.close()
            raise
        return ledger

    def check_key(self) -> None:
        if self.store.key_id() != self.master.id:
            raise WrongKey(
                f"{self.master.source} is not this store's master key; use the one that it was made with, "
                "or after a rotation open it again with the new one"
            )

    def tenant_lookup(self, tenant: str, master: MasterKey | None = None) -> bytes:
        return keyed_hash((master or self.master).naming_key, tenant.encode())

    def find(self, lookup: bytes) -> Log | None:
        listing = self.store.find(lookup)
        return listing and self.unwrap(listing)

    def unwrap(self, listing: Listing) -> Log:
        try:
            return Log.unwrap(self.master, listing)
        except CorruptLog:
            self.check_key()  # what a rotation has just written looks like damage to the old key
            raise

    def opens(self, listing: Listing) -> bool:
        with suppress(CorruptLog):
            return bool(Log.unwrap(self.master, listing))
        return False

    def new_tenant(self, tenant: str) -> Log:
        return Log.create(self.master, None, self.tenant_lookup(tenant), LogSecrets(tenant=tenant))

    def new_space(self, rules: Log, user_id: str, scope: str | None) -> Log:
        secrets = LogSecrets(tenant=rules.secrets.tenant, user_id=user_id, scope=scope)
        return Log.create(self.master, rules.id, space_lookup(rules, user_id, scope), secrets)

    def append(self, commits: Iterable[Commit]) -> None:
        self.store.append(commits, self.master.id)

    def rows(self, log: bytes, after: int = 0) -> Iterator[Row]:
        """A whole log, a page at a time."""
        while page := self.store.page(log, after, _PAGE_ROWS):
            yield from page
            after = page[-1].position


def space_lookup(rules: Log, user_id: str, scope: str | None) -> bytes:
    return rules.hash("space", canonical([user_id, scope]))
