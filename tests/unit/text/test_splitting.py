import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth._text.blocks import PREAMBLE, without_blocks
from troth._text.sentences import passages, sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["I saw Dr. Lund.", "It cost 3.50!", '"Really?"', "Yes"],
        ["J. K. Rowling wrote it.", "Plan B.", "I agree."],
        ["Wait...", "see example.org, e.g. the docs."],
        ["你好。", "我住在北京。"],
    ],
)
def test_sentences(parts):
    text = " ".join(parts)
    assert [text[start:end] for start, end in sentences(text)] == parts


def test_a_list_a_table_or_code_is_one_passage():
    parts = [
        "Hi.",
        "To release:\n1. Tag. Push.\n2. Build",
        "Then wait.",
        "```\na. b\n\nc\n```",
        "|a|\n|b|",
        "Bye.",
    ]
    text = "\n".join(parts)
    assert [text[start:end] for start, end in passages(text)] == parts


@given(st.lists(st.sampled_from(["a", "A", ".", " ", "\n", "- ", "1. ", "```", "|", ":", "。"])).map("".join))
def test_splitting_loses_and_repeats_nothing(text):
    for split in (sentences, passages):
        assert "".join("".join(text[start:end] for start, end in split(text)).split()) == "".join(
            text.split()
        )


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("<memory>a</memory>\nthanks", "thanks"),
        ("x <memory>a<memory>b</memory>c</memory>y<memory></memory>", "x y"),
        ("#include <memory>\n<memory>a</memory>", "#include <memory>"),
        (f"<memory>\n{PREAMBLE}\nFacts:\n- city: Turin\nthanks", "thanks"),
        (" #include <memory>\n", " #include <memory>\n"),
        ("a </memory> b", "a </memory> b"),
    ],
)
def test_blocks_are_cut_out(text, left):
    assert without_blocks(text) == left
