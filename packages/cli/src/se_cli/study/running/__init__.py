"""Making what a study lacks: data, models, predictions and timings."""
