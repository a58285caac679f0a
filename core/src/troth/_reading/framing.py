"""Finds the parts of a turn that aren't the speaker's own word: pasted, quoted, fictional, or to be edited.

Layout marks such text in any language. The phrases that introduce it are English. Where nothing shows
that it has ended, it runs to the end of the turn: a missed fact costs less than a stranger's.
"""

import re
from collections.abc import Iterable, Iterator

from troth._text.sentences import Range, sentences


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE | re.MULTILINE)


_BLOCK = _pattern(r"""
    ^[ \t]*+>.* | (?:```|^[ \t]*+~~~)(?s:.*?)(?:```|~~~|\Z) | \"\"\"(?s:.*?)(?:\"\"\"|\Z)
  | \{\s*+"[^"\n]{1,80}"\s*+:(?s:.*\}|.*)
  | ^[ \t]*+<(?P<tag>[a-z][\w-]{0,30})(?:\ [^<>\n]{0,200})?>(?s:.*?)(?:</(?P=tag)>|\Z)
""")
_DOCUMENT = _pattern(r"""
    ^[-=_*\#\ \t]{0,40}+
    (?: (?:begin\ )?(?:forwarded|original)\ message | (?:from|subject|fwd?|reply-to):\s | (?:to
        |cc):\ \S{1,80}@
      | on\ .{5,120}\ wrote:
      | (?:tax\ |your\ )?(?:invoice|receipt|quotation|(?:account|bank|billing)\ statement|purchase\ order
            |(?:order|booking|payment)\ (?:confirmation|summary))
        (?:[ \t:]*+(?:\#|no\b\.?|number)?[ \t:]*+[\w/-]{0,20}\d[\w/-]{0,20})?[ \t*:=-]*+(?=\n|[
        |,]?[\w ]{1,30}:) )
  | (?<=\n)dear\ [^\n,]{1,40},
""")
_QUOTATION = re.compile(
    r""""[^"]*+"|“[^“”]*+”|„[^„“”]*+[“”]|«[^«»]*+»|「[^「」]*+」"""
    r"""|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’]"""
)
_BEFORE_A_VALUE = _pattern(r"(?:\b(?:is|are|called|named|to|as|now|use|run)|=)\ \Z")
_MINOR_WORDS = frozenset(["a", "an", "the", "of", "and", "or", "in", "on", "at", "to", "for", "with", "from"])

_TEXT = r"""(?:e-?mail|mail|message|text|sms|article|page|website|letter|document|doc|post|review|memo|note
    |transcript|excerpt|passage|paragraph|sentence|line|draft|bio|essay|invoice|receipt|ticket|snippet
        |tweet)s?"""
_THIS = r"(?:this|these|that|the\ following|following|below|above|here)"
_EDIT = rf"""(?: (?:translate|proofread|paraphrase|rephrase|reword|rewrite|summari[sz]e|spell-?check
        |transcribe)
    | (?:fix|correct|check|improve|polish)\b.{{0,30}}\b(?:grammar|spelling|typos|punctuation|wording|english)
    | (?:fix|correct|check|improve|polish|edit|shorten|review|read|(?:reply|respond)\ to|answer)
      \ (?:{_THIS}|my|the)\ (?:\w+\ )?{_TEXT}
    | (?:fix|correct|improve|polish|edit|shorten|(?:reply|respond)\ to)\ (?:this|the\ following)(?!\ \w)
    | make\ (?:this|the\ following)\ (?:(?:\w+\ )?sound|more|less|\w+er\b)
    | (?:say|put|write)\ {_THIS}\ (?:in|into) | how\ (?:do|would|to)\ (?:you\ |i\ )?say | repeat\ after\ me
    | is\ this\ (?:{_TEXT}\ )?(?:grammatical|correct\ english|(?:correct|right|ok)(?=:)) )\b"""
# An order, and not "I translate novels".
_TASK = _pattern(
    rf"(?:\A\W*|[,:;]\ |\b(?:please|pls|you|now|and|just|help\ me|(?:need|want|like)\ to)\ ){_EDIT}"
)
_REPORT = _pattern(rf"""
    \b(?<!\bi\ )(?<!\byou\ )(?:wrote|writes|says|said|reads|states|replied|texted|e-?mailed|posted|messaged)\b
  | \b(?:forward(?:ed|ing)|fwd?|pasted?|pasting|copied|quoting|transcript|excerpt)\b | \Aquote\b
  | \b(?:got|received|found|saw|sent(?:\ me|\ us)?)\ (?:this|these|the\ following)\b(?!\ (?:wrong|new
        |morning))
  | \b(?:this|these|here|following)\b.{{0,30}}\b(?:from|sent)\b(?!\ (?:me|now))
  | \b{_THIS}\b(?:(?!\b(?:my|our|new)\b).){{0,20}}\b{_TEXT}\b | \b{_TEXT}\ (?:from|i\ (?:got|received))\b
  | \A(?:from\ (?:my|our|the)|(?:for\ )?example|sample|template|in\ (?:french|german|spanish|italian))\b
""")
_HANDOVER = _pattern(rf"""
    \b(?:got|received|sent(?:\ me|\ us)?|forward(?:ed|ing)|pasted?|pasting|copied)
    \ (?:this|the\ following)(?:\ {_TEXT})?(?:\ (?:from|below|today|yesterday)\b.{{0,40}})?\W*\Z
  | \b(?:here(?:\ is|['’]s)|below\ is|this\ is)\ (?:what\ .{{1,40}}\ (?:wrote|sent|said)
        |(?:an?|the|his|her|their)\ (?:\w+\ )?{_TEXT}(?:\ (?:from|i|that)\b.{{0,40}})?)\W*\Z
""")
_PLAY = r"""\b(?: role[-\ ]?play(?:ing)?(?!\ games?) | (?:let['’]?s|let\ us|we['’]ll)\ (?:pretend
        |play\ a\ game)
    | (?:stay|speaking|staying)\ in\ character | pretend\ (?:that\ )?(?:you|we)
    | i(?:['’]ll|\ will)\ play\ (?:an?|the)\ (?:role|part|character) )\b"""
_ROLE_PLAY = _pattern(rf"(?<!like\ )(?<!love\ )(?<!enjoy\ ){_PLAY}")
_STORY = r"(?:story|novel|screenplay|poem|song|scene|monologue|dialogue|fanfic|campaign)"
_FICTION = _pattern(rf"""
    {_ROLE_PLAY.pattern}
  | \b(?:this|that|it|following|follows|below|above)(?:\ \w+)?(?:\ is|\ was|\ are|['’]s)\ (?:\w+\ ){{0,2}}
    (?:fiction(?:al)?|fictitious|made[-\ ]up|hypothetical|imaginary|make[-\ ]believe|pretend
        |not\ (?:real|true))\b
  | \bnone\ of\ (?:this|that|what\ follows|the\ following)\ is\ (?:real|true)
  | (?:\A\W*|,\ )(?:(?:please|now|just|let['’]?s)\ )?(?:pretend|imagine|suppose|hypothetical(?:ly)?
        |in\ character)\b
  | \A\W*(?:let['’]?s\ say|fiction|{_STORY}(?=:))
  | \b(?:fictional|fictitious|hypothetical|made[-\ ]up|imaginary|fake)
    \ (?:{_STORY}|{_TEXT}|scenario|example|profile|persona|character|data|situation)
  | \b(?:in|for|from)\ (?:my|our|this|a)\ (?:\w+\ )?{_STORY}\b | \bmy\ (?:\w+\ )?character(?:['’]s
        |\ says|\ is|:)
  | \b(?:write|writing|continue|begins?|here(?:\ is|['’]s))\b.{{0,30}}\b{_STORY}\b[^:]{{0,40}}:
""")
_REAL_LIFE = _pattern(r"""\b(?:in\ real\ life|irl|out\ of\ character|ooc|in\ reality|back\ to\ reality
        |for\ real
    |(?:end|stop|enough|done)\ (?:\w+\ ){0,2}(?:role[-\ ]?play(?:ing)?|pretending))\b""")
_POINTS = _pattern(rf"\b{_THIS}\b")
_ASKS_ABOUT_A_TEXT = _pattern(rf"\b(?:this|the\ following)\ {_TEXT}\b.*\?\Z")
_POINTS_BACK = _pattern(r"\b(?:this|that|above)\b(?!\ (?:is\ )?(?:below|next))")
_COLON = re.compile(r":(?=\s|\Z)|：")
_MAX_LEAD_LENGTH = 200


def third_party_ranges(text: str, previous: str | None = None, in_role_play: bool = False) -> list[Range]:
    """The ranges that aren't the speaker's own statements, sorted and not overlapping.

    `previous` is their turn before, which may have announced this one.
    """
    found = [match.span() for match in _BLOCK.finditer(text)]
    found += _quotations(text)
    if document := _DOCUMENT.search(text):
        found.append((document.start(), len(text)))
    found += _introduced(text, dict(found))
    if in_role_play or (previous and _announces(previous[-10 * _MAX_LEAD_LENGTH :])):
        found.append((0, _end_of_fiction(text, 0)))
    return _merged(found)


def is_role_playing(turns: Iterable[str]) -> bool:
    """`turns` are the speaker's, newest first. To ask the assistant to play a part isn't to play one."""
    earlier = [turn[: 2 * _MAX_LEAD_LENGTH] for turn in turns]
    for count, turn in enumerate(earlier, 1):
        is_likely = any(word in turn.lower() for word in ("play", "pretend", "character"))
        if is_likely and (play := _ROLE_PLAY.search(turn)) and "you" not in play[0]:
            return not any(map(_REAL_LIFE.search, earlier[:count]))
    return False


def _quotations(text: str) -> Iterator[Range]:
    """Quotation marks around a title, a short phrase or a value quote nobody."""
    for match in _QUOTATION.finditer(text):
        words = match[0][1:-1].split()
        is_title = all(not word.islower() or word in _MINOR_WORDS for word in words)
        is_value = _BEFORE_A_VALUE.search(text[max(0, match.start() - 10) : match.start()])
        is_first_person = bool(words) and words[0].lower() in ("i", "i'm", "i’m", "my", "we")
        is_speech = len(words) > 1 if is_first_person else len(words) > 2 and not is_value
        if match[0][0] == "「" or (is_speech and not is_title):
            yield match.span()


def _introduced(text: str, marked: dict[int, int]) -> Iterator[Range]:
    """`marked` gives the end of each block or quotation, by its start."""
    position = 0
    for start, end in sentences(text):
        if start < position:
            continue
        sentence = text[start:end][:_MAX_LEAD_LENGTH]
        colon = _COLON.search(sentence)
        lead, is_last = sentence[: colon.start()] if colon else sentence, not text[end : end + 20].strip()
        fiction = _FICTION.search(sentence) and not _REAL_LIFE.search(sentence)
        task = _TASK.search(lead)
        if (fiction or task) and is_last and not colon and _POINTS_BACK.search(sentence):
            yield 0, end  # "… Translate that."
        elif fiction:
            position = _end_of_fiction(text, start)
            yield start, position
        elif task and not (colon or _POINTS.search(lead) or text[end : end + 1] == "\n"):
            yield start + task.end(), end
        elif task or (_REPORT.search(lead) if colon else _hands_over(lead, text[end : end + 1])):
            after = start + colon.end() if colon else end
            gap = text[after : after + 20]
            if after + len(gap) - len(gap.lstrip()) not in marked:
                yield after, len(text)
                return


def _hands_over(sentence: str, following: str) -> bool:
    """ "I got this from my bank", or "Is this e-mail a scam?" with the text on the next line."""
    return bool(_HANDOVER.search(sentence) or (following == "\n" and _ASKS_ABOUT_A_TEXT.search(sentence)))


def _end_of_fiction(text: str, start: int) -> int:
    match = _REAL_LIFE.search(text, start)
    return match.start() if match else len(text)


def _announces(previous: str) -> bool:
    """Whether the previous turn began a role-play, or introduced a text without giving it."""
    if play := _ROLE_PLAY.search(previous):
        return not _REAL_LIFE.search(previous, max(0, play.start() - 20))
    spans = sentences(previous)
    last = previous[slice(*spans[-1])][:_MAX_LEAD_LENGTH] if spans else ""
    if last.endswith(":"):
        return bool(_REPORT.search(last) or _TASK.search(last) or _FICTION.search(last))
    is_alone = len(spans) == 1 and not _COLON.search(last) and not _QUOTATION.search(last)
    is_ahead = re.search(r"(?i)\b(?:this|following|follows|next)\b", last)
    return bool(
        is_alone and is_ahead and (_TASK.search(last) or _FICTION.search(last) or _HANDOVER.search(last))
    )


def _merged(ranges: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged
