"""Writes whole numbers in Roman and Chinese numerals."""

_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


def roman(number: int) -> str:
    """In lower case."""
    written = ""
    for letters, value in _ROMAN.items():
        times, number = divmod(number, value)
        written += letters * times
    return written


def chinese(number: int, legal: bool = False) -> str:
    """The `legal` ones are those of cheques."""
    from cn2an import an2cn  # it takes time to load that English does not need

    return str(an2cn(number, "up" if legal else "low"))
