class Undelivered(Exception):
    """The reason is a sentence that holds no address. `lasting` means that trying again is no use."""

    def __init__(self, reason: str, *, lasting: bool = False) -> None:
        super().__init__(reason)
        self.lasting = lasting
