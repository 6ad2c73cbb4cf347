"""The languages that CodeBLEU reads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from evalkit.metrics.codebleu import comments, rules
from evalkit.metrics.codebleu.flow import Rule


@dataclass(frozen=True)
class Language:
    keywords: str
    strip_comments: Callable[[str], str]
    rules: Mapping[str, Rule]
    walked_first: str | None = None  # a node type whose data flows to the siblings before it
    signature: str = ""


LANGUAGES = {
    "java": Language(
        """abstract assert boolean break byte case catch char class const continue default do double
        else enum extends final finally float for goto if implements import instanceof int interface
        long native new package private protected public return short static strictfp super switch
        synchronized this throw throws transient try void volatile while""",
        comments.strip_c_like,
        rules.JAVA,
    ),
    "c": Language(
        """_Packed auto break case char const continue default do double else enum extern float for
        goto if int long register return short signed sizeof static struct switch typedef union
        unsigned void volatile while""",
        comments.strip_c_like,
        rules.C,
    ),
    "python": Language(
        """False None True and as assert async await break case class continue def del elif else
        except finally for from global if import in is lambda match nonlocal not or pass raise
        return try type while with yield""",
        comments.strip_python,
        rules.PYTHON,
        walked_first="for_in_clause",
        signature=f"|tokenizer:{comments.PYTHON_TOKENIZER}",
    ),
}
