"""What every adapter shares: identity, capture, the memory block, the tools and the guard."""

from troth._client.threads import off_loop
from troth.kit._block import strip_blocks
from troth.kit._bridge import AnyMemory, Bridge, Entry, Said, User, WhoFrom
from troth.kit._factory import tools_as
from troth.kit._failures import BadToolCall, explain, outage_block, requires
from troth.kit._guard import Guard, Need
from troth.kit._threads import blocking_model, wait_for_reading
from troth.kit._tools import Arguments, Reply, Tool, instructions, toolset
from troth.kit._turns import caller, unanswered, user_id_in

__all__ = [
    "AnyMemory",
    "Arguments",
    "BadToolCall",
    "Bridge",
    "Entry",
    "Guard",
    "Need",
    "Reply",
    "Said",
    "Tool",
    "User",
    "WhoFrom",
    "blocking_model",
    "caller",
    "explain",
    "instructions",
    "off_loop",
    "outage_block",
    "requires",
    "strip_blocks",
    "tools_as",
    "toolset",
    "unanswered",
    "user_id_in",
    "wait_for_reading",
]
