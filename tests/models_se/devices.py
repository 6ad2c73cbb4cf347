from contextlib import contextmanager
from unittest import mock


@contextmanager
def on(*, gpu):
    """Exact comparisons need the processor, even where there is a GPU."""
    from accelerate.state import AcceleratorState

    # Accelerate remembers its device for the whole process.
    AcceleratorState._reset_state(reset_partial_state=True)
    with mock.patch("torch.cuda.is_available", lambda: gpu):
        yield
    AcceleratorState._reset_state(reset_partial_state=True)
