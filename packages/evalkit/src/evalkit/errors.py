class EvalError(ValueError):
    """Input that cannot be scored or compared. The message gives the cause and the next step.

    `setting` names the argument that would mend the error, such as "column", where there is one.
    """

    def __init__(self, *args: object, setting: str | None = None) -> None:
        super().__init__(*args)
        self.setting = setting

    def at(self, place: object) -> "EvalError":
        """The same error, with a file or a line in front."""
        return EvalError(f"{place}: {self}", setting=self.setting)
