"""Everything that asks a language model: the reader, the checker, `ask` and repairs."""

from troth._providers.chat import resolve_model
from troth._reading.llm.answers import answer_from
from troth._reading.llm.checker import agrees
from troth._reading.llm.reader import ModelReader
from troth._reading.llm.repairs import propose_repairs

__all__ = ["ModelReader", "agrees", "answer_from", "propose_repairs", "resolve_model"]
