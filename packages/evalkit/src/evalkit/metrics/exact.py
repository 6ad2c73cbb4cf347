"""Right-or-wrong metrics for generated text."""

from collections.abc import Sequence

from evalkit.metrics.base import Counts, empty_warnings, first_texts, mean_of
from evalkit.metrics.code.lexing import known_language, lexer_for
from evalkit.metrics.code.parsing import check_language, new_parser, parser_signature
from evalkit.metrics.code.trees import syntax_tree
from evalkit.records import Row, texts

# Word processors, web pages and chat models put these in, and no editor shows them.
_UNSEEN = {
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF], ""),
}


def exact_match(predicted: Sequence[str], wanted: Sequence[str], language: str | None) -> Counts:
    """CodeXGLUE's rule. The language serves only to tell what the rule has cost."""
    right = [a.strip() == b.strip() for a, b in zip(predicted, wanted, strict=True)]
    unseen = layout = 0
    for a, b, equal in zip(predicted, wanted, right, strict=True):
        if equal:
            continue
        if _visible(a).strip() == _visible(b).strip():
            unseen += 1
        else:
            layout += _same_tokens([a], b, language)
    warnings = empty_warnings(predicted, wanted) + _unseen_warnings(unseen, len(wanted))
    if layout:
        warnings.append(
            f"{layout} of {len(wanted)} predictions differ from their references only in layout or "
            f"comments, which costs {100 * layout / len(wanted):.2f} points of exact-match. "
            "accuracy@1 ignores both."
        )
    return mean_of(right, "variant:stripped-text", binary=True, warnings=warnings)


def accuracy_at(
    predictions: Sequence[Row], references: Sequence[Row], k: int, language: str | None
) -> Counts:
    predicted, wanted = texts(predictions, references)
    right, unseen = [], 0
    for prediction, reference in zip(predictions, wanted, strict=True):
        given = first_texts("accuracy@K", k, prediction)
        right.append(_same_tokens(given, reference, language))
        if not right[-1] and not all(map(str.isascii, [*given, reference])):
            unseen += _same_tokens(list(map(_visible, given)), _visible(reference), language)
    return mean_of(
        right,
        f"variant:any-of-first-k|tok:code|lang:{known_language(language) or 'auto'}",
        binary=True,
        warnings=empty_warnings(predicted, wanted) + _unseen_warnings(unseen, len(wanted)),
    )


def ast_match_at(
    predictions: Sequence[Row], references: Sequence[Row], k: int, language: str | None
) -> Counts:
    language = check_language(language, f"ast-match@{k}")
    parser = new_parser(language)
    predicted, wanted = texts(predictions, references)
    right, unparsed = [], 0
    for prediction, reference in zip(predictions, wanted, strict=True):
        given = first_texts("ast-match@K", k, prediction)
        tree = syntax_tree(reference, language, parser)
        unparsed += tree is None
        trees = (syntax_tree(code, language, parser) for code in dict.fromkeys(given))
        right.append(_same_tokens(given, reference, language) or bool(tree and tree in trees))
    warnings = empty_warnings(predicted, wanted)
    if unparsed:
        warnings.append(
            f"{unparsed} of {len(wanted)} references do not parse as {language}, so they are "
            "compared by their tokens, as in accuracy@K."
        )
    variant = f"variant:any-of-first-k|{parser_signature(language)}"
    return mean_of(right, variant, binary=True, warnings=warnings)


def _same_tokens(given: Sequence[str], reference: str, language: str | None) -> bool:
    return lexer_for(reference, language).any_equal(given, reference)


def _visible(text: str) -> str:
    return text if text.isascii() else text.translate(_UNSEEN)


def _unseen_warnings(count: int, n: int) -> list[str]:
    if not count:
        return []
    return [
        f"{count} of {n} predictions count as wrong only because of a no-break space or another "
        "invisible character, in them or in their references. Check how the files were saved."
    ]
