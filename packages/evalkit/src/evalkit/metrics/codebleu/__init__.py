"""CodeBLEU (Ren et al., 2020): n-grams, keyword-weighted n-grams, syntax and data flow."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from evalkit.metrics.base import Counts, Floats, empty_warnings, ratio
from evalkit.metrics.code.parsing import check_language, new_parser, parser_signature
from evalkit.metrics.codebleu.languages import LANGUAGES, Language
from evalkit.metrics.codebleu.structure import analyse
from evalkit.metrics.ngrams import ngram_counts, ngram_totals
from evalkit.metrics.overlap import brevity_penalty, geometric_mean

# The columns of an example's counts.
_LENGTH, _REFERENCE_LENGTH, _WEIGHTED_REFERENCE_LENGTH = 0, 1, 2
_MATCHES, _TOTALS = slice(3, 7), slice(7, 11)
_WEIGHTED_MATCHES, _WEIGHTED_TOTALS = slice(11, 15), slice(15, 19)
_MATCHED_SUBTREES, _SUBTREES, _MATCHED_EDGES, _EDGES = 19, 20, 21, 22

_OTHER_TOKEN_WEIGHT = 0.2
_NO_MATCH = 0.1  # stands in for the matches of an order that has none


def codebleu(predicted: Sequence[str], wanted: Sequence[str], language: str | None) -> Counts:
    name = check_language(language, "CodeBLEU")
    chosen = LANGUAGES[name]
    structure, warnings = _structure_counts(predicted, wanted, name)
    return Counts(
        np.hstack([_token_counts(predicted, wanted, chosen), structure]),
        _codebleu,
        f"variant:first-seen-order|tok:whitespace|{parser_signature(name)}{chosen.signature}",
        warnings=[*empty_warnings(predicted, wanted), *warnings],
        parts=_parts,
    )


def _token_counts(predicted: Sequence[str], wanted: Sequence[str], language: Language) -> Floats:
    is_keyword = frozenset(language.keywords.split()).__contains__
    plain = ngram_counts(predicted, wanted, str.split)
    keywords = ngram_counts(predicted, wanted, lambda t: list(filter(is_keyword, t.split())), 1)
    weighted = _OTHER_TOKEN_WEIGHT * (plain[:, :3] - keywords) + keywords
    weighted_totals = np.column_stack([weighted[:, 1], ngram_totals(plain[:, 1])[:, 1:]])
    return np.column_stack(
        [
            plain[:, :2],
            np.full(len(plain), 2),  # the original's weighted part takes each reference as 2 long
            plain[:, 2:],
            np.maximum(1, ngram_totals(plain[:, 0])),
            weighted[:, 2],
            plain[:, 3:],
            np.maximum(1, weighted_totals),
        ]
    )


def _structure_counts(
    predicted: Sequence[str], wanted: Sequence[str], name: str
) -> tuple[Floats, list[str]]:
    language, parser = LANGUAGES[name], new_parser(name)
    rows = []
    broken = too_complex = 0
    for prediction, reference in zip(predicted, wanted, strict=True):
        theirs = analyse(reference, language, parser)
        ours = theirs if prediction == reference else analyse(prediction, language, parser)
        subtrees = sum(map(set(ours.subtrees).__contains__, theirs.subtrees))
        edges = (Counter(ours.edges) & Counter(theirs.edges)).total()
        rows.append((subtrees, len(theirs.subtrees), edges, len(theirs.edges)))
        broken += theirs.broken
        too_complex += ours.too_complex or theirs.too_complex

    n, warnings = len(rows), []
    if without_flow := sum(row[-1] == 0 for row in rows):
        effect = "it counts as 0" if without_flow == n else "they add nothing to it"
        warnings.append(
            f"{without_flow} of {n} references have no data flow, so that part of CodeBLEU is "
            f"undefined for them and {effect}."
        )
    if 2 * broken > n:
        flat = language is LANGUAGES["python"] and not any("\n" in text.strip() for text in wanted)
        cause = "Python does not parse without its line breaks." if flat else "Check the language."
        warnings.append(f"{broken} of {n} references have syntax errors. {cause}")
    if too_complex:
        warnings.append(
            f"{too_complex} of {n} examples have code too deeply nested or too long to analyse "
            "in full; it has no data flow."
        )
    return np.array(rows, dtype=np.float64), warnings


def _bleu(matches: Floats, totals: Floats, length: Floats, reference_length: Floats) -> Floats:
    precisions = ratio(np.where(matches > 0, matches, _NO_MATCH), totals)
    bleu = brevity_penalty(length, reference_length) * geometric_mean(precisions)
    return np.where(matches[..., 0] > 0, bleu, 0.0)


def _parts(totals: Floats) -> dict[str, Floats]:
    def at(column: int | slice) -> Floats:
        return totals[..., column]

    length = at(_LENGTH)
    return {
        "ngram": _bleu(at(_MATCHES), at(_TOTALS), length, at(_REFERENCE_LENGTH)),
        "weighted": _bleu(
            at(_WEIGHTED_MATCHES), at(_WEIGHTED_TOTALS), length, at(_WEIGHTED_REFERENCE_LENGTH)
        ),
        "syntax": ratio(at(_MATCHED_SUBTREES), at(_SUBTREES)),
        "dataflow": ratio(at(_MATCHED_EDGES), at(_EDGES)),
    }


def _codebleu(totals: Floats) -> Floats:
    mean: Floats = np.mean(list(_parts(totals).values()), axis=0)
    return mean
