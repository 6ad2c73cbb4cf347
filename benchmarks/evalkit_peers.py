"""The peers' side of benchmarks/evalkit.py. It runs in their environment, without evalkit.

Each line of standard input names a function and its arguments. The answer holds the result and
the processor time of the call alone, so that starting up and importing are not counted.
"""

import json
import sys
import time

from codebleu import calc_codebleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU
from sacrebleu.significance import PairedTest


def bleu_corpus(predicted: list[str], wanted: list[str]) -> float:
    return BLEU(tokenize="none", force=True).corpus_score(predicted, [wanted]).score


def rouge_l(predicted: list[str], wanted: list[str]) -> float:
    scorer = RougeScorer(["rougeL"])
    scores = [scorer.score(b, a)["rougeL"].fmeasure for a, b in zip(predicted, wanted, strict=True)]
    return 100 * sum(scores) / len(scores)


def codebleu(predicted: list[str], wanted: list[str]) -> float:
    return 100 * calc_codebleu(wanted, predicted, "java")["codebleu"]


def bootstrap(first: list[str], second: list[str], wanted: list[str], resamples: int) -> float:
    metric = BLEU(tokenize="none", force=True, references=[wanted])
    systems = [("first", first), ("second", second)]
    _, table = PairedTest(systems, {"BLEU": metric}, None, test_type="bs", n_samples=resamples)()
    return table["BLEU"][0].score - table["BLEU"][1].score


if __name__ == "__main__":
    functions = {f.__name__: f for f in (bleu_corpus, rouge_l, codebleu, bootstrap)}
    for line in sys.stdin:
        name, arguments = json.loads(line)
        start = time.process_time()
        result = functions[name](*arguments)
        print(json.dumps([result, time.process_time() - start]), flush=True)
