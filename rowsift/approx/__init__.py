def approximate() -> None:
    raise NotImplementedError
