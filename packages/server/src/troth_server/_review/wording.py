"""The review page's labels and explanations, for somebody who has never read the docs."""

WHY_IT_WAITS = {
    "contested": "Sources disagree. The agent is told that it is unsure, until you choose.",
    "retrieved": "It came from pasted or fetched text, such as an e-mail, and not from the person.",
    "inferred": "The AI worked it out. The person didn’t say it.",
    "hedged": "The speaker didn’t sound sure.",
    "unsure": "It was recorded with low confidence.",
    "gate_unclear": "The wording was unclear, and this detail needs a clear statement.",
    "less_trusted": "Its source is less trusted than the source of what holds now.",
    "distrusted": "Its source wasn’t trusted when it was said, and is now.",
    "gate_always": "Every change to this detail needs a person’s approval.",
    "gate_removal": "It would remove or replace a value, and here that needs a person’s approval.",
    "exclusive": "The list has something that must not be combined with this. Approving ends that one.",
    "group": "It was said together with another change that had to wait.",
}

REASON_FILTERS = {
    "contested": ("Sources disagree", ("contested",)),
    "approval": ("Always needs approval", ("gate_always", "group")),
    "removal": ("Removes a value", ("gate_removal",)),
    "exclusive": ("Must not be combined", ("exclusive",)),
    "retrieved": ("Pasted or fetched text", ("retrieved",)),
    "inferred": ("The AI worked it out", ("inferred",)),
    "unsure": ("Unsure or unclear", ("hedged", "unsure", "gate_unclear")),
    "trust": ("Less trusted source", ("less_trusted", "distrusted")),
}

ORIGINS = {"inferred": "the AI’s own conclusion", "retrieved": "pasted or fetched text"}

VERDICTS = {
    "certify": "An agent may act on this.",
    "advisory": "An agent may act on this, with care",
    "warn": "An agent should ask before acting",
    "block": "An agent must not act on this",
}

EVENTS = {
    "stated": "Said",
    "proposed": "Proposed",
    "retracted": "Ended",
    "approved": "Approved",
    "rejected": "Rejected",
    "corrected": "Corrected",
    "undone": "Undone",
}

OUTCOMES = {
    "added": "added",
    "superseded": "changed to",
    "retracted": "ended",
    "contested": "disputed",
    "scheduled": "scheduled",
    "backfilled": "added to the past",
    "unchanged": "repeated",
    "pending": "held for a ruling",
    "quarantined": "set aside",
}

SUGGESTIONS = {
    "unread": "Troth hasn’t made sense of this message yet. Read it, and correct any value that it changes.",
}
