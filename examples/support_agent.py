"""One support agent for many customers, with a billing feed and a refund tool behind the guard.

Billing and the CRM disagree on whether Acme's account is active, so the refund waits until a person
settles it. The customers are invented.

    pip install ".[langgraph]" langchain-openai
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from _model import ExampleModel
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.config import get_config

from troth import Memory, Need, Slot, instructions
from troth.testing import ToolCall
from troth_langgraph import TrothMiddleware, guard, tools

# Only the two systems of record may say what an account's status is. A customer or a model can't.
SLOTS = [Slot("account_status", sources=["billing", "crm"], critical=True), Slot("plan")]

FEED = [
    ("billing", "acme", "plan", "Pro"),
    ("billing", "acme", "account_status", "active"),
    ("billing", "globex", "plan", "Free"),
    ("billing", "globex", "account_status", "active"),
    ("crm", "acme", "account_status", "suspended"),
]

refunds = []


def refund(euros: int) -> str:
    """Refunds an amount to the customer."""
    refunds.append((get_config()["configurable"]["user_id"], euros))
    return f"Refunded {euros} euros."


with (
    ExampleModel() as model,
    TemporaryDirectory() as folder,
    Memory(Path(folder) / "support.db", slots=SLOTS) as memory,
):
    for number, (system, customer, predicate, value) in enumerate(FEED):
        # With a key, an event that is delivered twice is stored once.
        memory.for_user(customer).set(
            "user", predicate, value, source=system, idempotency_key=f"event-{number}"
        )

    needs = [Need("user", "account_status", expect="active", max_age="1h")]
    agent = create_agent(
        ChatOpenAI(model=model.name, base_url=model.url, api_key="unused"),
        tools=[*tools(memory), guard(memory, refund, needs)],
        middleware=[TrothMiddleware(memory)],
        system_prompt=f"You are a support agent.\n{instructions()}",
    )

    def chat(customer: str, text: str) -> None:
        print(f"\n{customer}> {text}")
        result = agent.invoke({"messages": [("user", text)]}, {"configurable": {"user_id": customer}})
        for message in result["messages"][1:]:
            if message.text:
                print(f"  [{message.type}]", message.text.replace("\n", "\n    "))

    chat("globex", "My time zone is CET.")
    print(memory.for_user("globex").recall())

    model.script(ToolCall("refund", {"euros": 40}), "I can't refund that until your account is checked.")
    chat("acme", "Please refund the 40 euros that you charged twice.")
    print("Refunds made:", refunds)

    print("\nA reviewer looks at what is unsettled, and sides with billing:")
    for fact in memory.pending(all_users=True):
        print(f"  {fact.user_id}: {fact.predicate} = {fact.value}, says {fact.source} ({fact.state})")
        if fact.source == "billing":
            memory.for_user(fact.user_id).approve(fact.id, reason="The CRM was out of date.")

    model.script(ToolCall("refund", {"euros": 40}), "That's refunded.")
    chat("acme", "Please try the refund of 40 euros again.")
    print("Refunds made:", refunds)

    for decision in memory.for_user("acme").decisions():
        basis = ", ".join(f"{fact.predicate} = {fact.value} from {fact.source}" for fact in decision.facts)
        print(f"\nOn the ledger: {decision.summary}, resting on {basis}")
