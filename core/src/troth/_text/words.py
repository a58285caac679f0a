"""Splits text into words, in any script."""

import re

from troth._model.names import fold

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+(?:[.,]\d+)*|(?:(?![{_UNSPACED}])[^\W\d_])+")


def words(text: str) -> list[str]:
    """Folded runs of letters, numbers, and single characters of scripts that have no spaces."""
    return _WORD.findall(fold(text))
