"""Steers schemathesis's requests past the first refusal, and into a space that has something in it."""

import schemathesis


@schemathesis.serializer("application/jsonl")
def as_lines(context, value):
    return str(value).encode(errors="replace")


@schemathesis.hook
def before_call(context, case, kwargs):
    body = case.body
    if case.query and len(str(body)) % 8:
        case.query.pop("tenant", None)  # another tenant's name is only ever denied
    if isinstance(body, dict):
        if isinstance(body.get("user_id"), str) and len(str(body)) % 4:
            body |= {"user_id": "ann", "scope": None}
        if body.get("name") == "the fuzzer's own":
            body["name"] = "another"  # it learns the name from list_keys, and would revoke its own key
        if isinstance(body.get("wait"), int | float):
            body["wait"] = min(body["wait"], 0.01)  # or the feed would wait for as long as it's asked to
