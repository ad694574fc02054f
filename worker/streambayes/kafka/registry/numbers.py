"""Binary numbers, as the producer would have written them in JSON."""

from decimal import Decimal

import msgspec

to_json = msgspec.json.Encoder(decimal_format="number").encode
"""Times become ISO 8601 text, bytes become base64, and NaN becomes null."""


def single_precision(number: float) -> float:
    """0.15 comes out of 32 bits as 0.15000000596, which would round to another value than 0.15 does."""
    return number if number.is_integer() else float(f"{number:.7g}")


def decimal(unscaled: bytes, scale: int) -> Decimal:
    if len(unscaled) > 512:  # the conversion takes quadratic time
        raise ValueError("too many digits")
    return Decimal(f"{int.from_bytes(unscaled, signed=True)}e{-scale}")
