"""Short replies, in the languages that Troth has stop words for: yes, no, and small talk."""

from troth._model.knowledge import Message
from troth._text.sentences import sentences
from troth._text.words import words

_YES = frozenset(
    words("""
        yes yeah yep yup yea correct right exactly sure indeed absolutely definitely true uh mhm mm ok okay
        ja genau richtig oui exact sí sim certo esatto да tak
    """)
)
_NO = frozenset(words("no nope nah not never nein nicht non não nee нет nie"))
FOREIGN_NEGATIONS = frozenset(
    words("nicht kein keine keinen nie ne jamais nunca non não niet geen nooit не нет")
)
"""Negations of those languages that are not also English words."""
_THANKS = frozenset(
    words("""
        ok okay k kk thanks thank you thx ty cheers great cool nice perfect good fine awesome lovely so very
        much a lot got it hi hello hey bye goodbye lol haha danke merci gracias grazie obrigado obrigada
        bedankt спасибо
    """)
)
_MAX_REPLY_LENGTH = 60
_LAST_SENTENCES = 3


def question_of(message: Message) -> str:
    """What the assistant's turn before it ends by asking, or ""."""
    tail = (message.assistant or "")[-1000:]
    last = [tail[start:end] for start, end in sentences(tail)[-_LAST_SENTENCES:]]
    return " ".join(last) if any(sentence.endswith(("?", "？", "؟")) for sentence in last) else ""


def yes_or_no(text: str) -> bool | None:
    """How a reply opens, if it opens plainly."""
    opening = words(text[:_MAX_REPLY_LENGTH])[:3]
    if "?" in text[:_MAX_REPLY_LENGTH] and len(text) <= _MAX_REPLY_LENGTH:
        return None
    if not _NO.isdisjoint(opening):
        return False
    is_short_answer = (
        opening[:2] in (["i", "do"], ["i", "am"], ["i", "have"], ["it", "is"]) and len(words(text)) <= 3
    )
    return True if is_short_answer or not _YES.isdisjoint(opening) else None


def is_small_talk(message: Message) -> bool:
    """ "Ok" or "thanks", unless it answers a question."""
    is_short = len(message.text) <= _MAX_REPLY_LENGTH
    return (
        is_short
        and all(word in _THANKS or not word.isalnum() for word in words(message.text))
        and not question_of(message)
    )
