class DataError(Exception):
    """Data that cannot be used. The message gives the cause and the next step."""


class DownloadError(DataError, RuntimeError):
    """A download that failed, and may work if tried again."""
