"""What every adapter shares: identity, capture, the memory block, the tools and the guard."""

from troth._client.first_use import on_first_use
from troth._client.threads import off_loop
from troth.kit._approval import Approval, ApprovalAnswer
from troth.kit._background import blocking_model, wait_for_reading
from troth.kit._block import quoted, strip_blocks
from troth.kit._bridge import AnyMemory, Bridge, WhoFrom
from troth.kit._compat import private_name
from troth.kit._errors import BadToolCall, explain, outage_block, requires
from troth.kit._factory import tools_as
from troth.kit._guard import Guard, Need
from troth.kit._messages import MEMORY_TOOLS, Capture, Entry, Said
from troth.kit._placement import Placement, as_news
from troth.kit._speaker import ToolRun, inside_a_tool
from troth.kit._tools import Arguments, Reply, Tool, instructions, toolset
from troth.kit._turns import caller, reply_of, unanswered, user_id_in
from troth.kit._user import User

__all__ = [
    "MEMORY_TOOLS",
    "AnyMemory",
    "Approval",
    "ApprovalAnswer",
    "Arguments",
    "BadToolCall",
    "Bridge",
    "Capture",
    "Entry",
    "Guard",
    "Need",
    "Placement",
    "Reply",
    "Said",
    "Tool",
    "ToolRun",
    "User",
    "WhoFrom",
    "as_news",
    "blocking_model",
    "caller",
    "explain",
    "inside_a_tool",
    "instructions",
    "off_loop",
    "on_first_use",
    "outage_block",
    "private_name",
    "quoted",
    "reply_of",
    "requires",
    "strip_blocks",
    "tools_as",
    "toolset",
    "unanswered",
    "user_id_in",
    "wait_for_reading",
]
