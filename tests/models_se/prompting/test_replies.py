import pytest
from hypothesis import given
from hypothesis import strategies as st

from models_se.prompting.replies import answer_in, order_in

BUGGY = "int f(int i) {\n  return a[i + 1];\n}"
FIXED = "int f(int i) {\n  return a[i];\n}"


@pytest.mark.parametrize(
    "reply",
    [
        FIXED,
        f"`{FIXED}`",
        f"```\n{FIXED}\n```",
        f"Here it is:\n\n```C++\n{FIXED}\n```\n\nThe index was off by one.",
        f"Here it is: ```c\n{FIXED}```",
        f"Sure! ```c\n{FIXED}\n```",
        f"```c\n{FIXED}\n```\n".replace("\n", "\r\n"),
        f"{FIXED}\n```",
        f"{FIXED}\n```\n\nThe index was off by one.",
        f"~~~c\n{FIXED}\n~~~",
        f"Cut off before the fence:\n```c\n{FIXED}",
        f"You wrote:\n```c\n{BUGGY}\n```\nUse:\n```c\n{FIXED}\n```",
        f"```c\n{FIXED}\n```\nin place of\n```c\n{BUGGY}\n```",
        f"Change\n```c\na[i + 1]\n```\nso:\n```c\n{FIXED}\n```\nCall it:\n```c\nf(2);\n```",
        f"<think>Perhaps\n```c\n{BUGGY};\n```\nNo.</think>\n{FIXED}",
        f"Perhaps\n```c\n{BUGGY};\n```\n</think>\n```c\n{FIXED}\n```",
        "```c\nint f(int i) {\n  <S2SV_StartBug> return a[i];<S2SV_EndBug>\n}\n```",
    ],
)
def test_code_is_found_however_the_reply_is_laid_out(reply):
    assert answer_in(reply, "code", BUGGY) == FIXED


@pytest.mark.parametrize("code", [BUGGY, 'puts("</think>");', 'puts("```");'])
def test_code_comes_back_as_written(code):
    assert answer_in(f"```c\n{code}\n```", "code", BUGGY) == code


@pytest.mark.parametrize(
    "reply",
    [
        "Returns the item at an index.",
        '"Returns the item at an index."',
        "**Summary:** Returns the item\nat an index.\n\nIt does not check the bounds.",
        "Here is the sentence:\n\nReturns the item at an index.",
        "```java\n/**\n * Returns the item at an index.\n * @param i the index\n */\n```",
        f"```c\n// Returns the item at an index.\n{BUGGY}\n```",
        f"```c\n{BUGGY}\n```\nReturns the item at an index.",
        '"""Returns the item at an index."""',
    ],
)
def test_a_summary_loses_its_wrapping(reply):
    assert answer_in(reply, "summary", BUGGY) == "Returns the item at an index."


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("yes", 1),
        ("**No**", 0),
        ("Yes, there is no bounds check.", 1),
        ("No - it is safe.", 0),
        ("Answer: NO.", 0),
        ("No check guards the index.\n\nThe final answer is yes.", 1),
        ("No check guards the index.\n\n**Final answer:** yes", 1),
        ("<think>yes?</think>no", 0),
        ("Nothing is checked.", None),
        ("Yes or no?", None),
    ],
)
def test_a_verdict_is_read_only_where_it_is_plain(reply, verdict):
    assert answer_in(reply, "verdict", BUGGY) == verdict


@pytest.mark.parametrize("kind", ["code", "summary", "verdict"])
@pytest.mark.parametrize("reply", ["", " \n", "```c\n```", "<think>yes, but cut off"])
def test_an_empty_reply_has_no_answer(kind, reply):
    assert answer_in(reply, kind, BUGGY) is None


@given(st.text("ab(){};:.`~ \n", min_size=1).filter(str.strip))
def test_any_code_survives_a_fence_longer_than_its_own_backticks(code):
    fence = "`" * (code.count("`") + 3)
    assert answer_in(f"Fixed:\n{fence}c\n{code}\n{fence}\nDone.", "code", BUGGY) == code.strip()


OLD, NEW = "def last(xs):\n    return xs[len(xs)]", "def last(xs):\n    return xs[-1]"
DRAFT = "Try:\n```python\ndef last(xs):\n    return xs[len(xs)-2]\n```\nNo."
BLOCK = f"```python\n{NEW}\n```"


@pytest.mark.parametrize(
    "reply",
    [
        f"{NEW}\n```",
        f"{NEW}```",
        f"{NEW}\n```\nThe index was one too high.",
        f"Here is the fix:\n\n{NEW}\n```\nDone.",
        f"Here is the fix:\n{NEW}",
        f"{NEW}\n```\nCall it so:\n```python\nlast([1])\n```",
        f"Use xs[-1] in last(xs)\n```\n{NEW}\n```",
        "1. Change it:\n   ```python\n   def last(xs):\n       return xs[-1]\n   ```",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final"
        f"<|message|>{BLOCK}<|return|>",
        f"analysisWe must fix it. {DRAFT}assistantfinal{BLOCK}",
        f"<thinking>{DRAFT}</thinking>{BLOCK}",
        f"[THINK]{DRAFT}[/THINK]{BLOCK}",
        f"<|channel>thought\n{DRAFT}<channel|>{BLOCK}",
        f"{DRAFT}</think>{BLOCK}",
        f"Let me see.\n<think>{DRAFT}</think>\n<answer>\n{NEW}\n</answer>",
        f"<|begin_of_thought|>{DRAFT}<|end_of_thought|><|begin_of_solution|>{BLOCK}",
        f"{BLOCK}<|im_end|>\n<|im_start|>user\n{DRAFT}",
        f"{NEW}</s>",
    ],
)
def test_the_final_code_is_found_among_lone_fences_reasoning_and_control_tokens(reply):
    assert answer_in(reply, "code", OLD) == NEW


@pytest.mark.parametrize(
    "reply",
    [
        f"<|channel|>analysis<|message|>{DRAFT}",
        f"analysisWe must fix it. {DRAFT}",
        f"[THINK]{DRAFT}",
        "I'm sorry, but I can't help with that.",
        "The function has no bug. It returns the last item of `xs`.",
    ],
)
def test_reasoning_alone_and_prose_are_no_code(reply):
    assert answer_in(reply, "code", OLD) is None


@pytest.mark.parametrize(
    "code", ['END = "<|im_end|>"', "analysisResult = run(x)", "analysisDone ( ) ;", "return a"]
)
def test_code_that_looks_like_a_control_token_stays(code):
    assert answer_in(code, "code", code + " # old") == code


@pytest.mark.parametrize(
    ("reply", "order"),
    [
        ("[2] > [3] > [1]", [1, 2, 0]),
        ("3, 1", [2, 0]),
        ("[1] reads a[2]. My ranking: [3] > [3] > [9] > [1]", [2, 0]),
        ("1. [3]\n2. [1]\n3. [2]", [2, 0, 1]),
        ("<think>[1] > [2] > [3]</think>[2]", [1]),
        ("2", [1]),
        ("It sorts 2 lists and reads a[1].", None),
    ],
)
def test_an_order_is_read_without_repeats_or_strangers(reply, order):
    assert order_in(reply, 3) == order


@pytest.mark.parametrize(("reply", "verdict"), [("Not a clone.", 0), ("clone", 1), ("1", 1)])
def test_a_verdict_may_use_the_tasks_labels(reply, verdict):
    assert answer_in(reply, "verdict", "", ("not a clone", "clone")) == verdict


def test_a_text_keeps_its_paragraphs():
    assert answer_in("```\nFix it:\n\nA longer why.\n```", "text", "") == "Fix it:\n\nA longer why."
