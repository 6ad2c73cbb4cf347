"""Short ways to write examples and predictions."""

import evalkit


def references(*targets, **more):
    return [{"id": str(i), "input": "", "target": t, **more} for i, t in enumerate(targets)]


def predictions(*values):
    return [{"id": str(i), "outputs": [{"value": value}]} for i, value in enumerate(values)]


def scored(metric, predicted, wanted, language="java", **options):
    rows = predictions(*predicted), references(*wanted)
    return evalkit.score(*rows, metric, language=language, **options)


def one(metric, prediction, reference, language="java", **options):
    return scored(metric, [prediction], [reference], language, **options)
