"""What it costs to send an order, in euros."""

from decimal import Decimal

BASE_RATE = Decimal("4.90")
PER_EXTRA_KILO = Decimal("1.20")
KILOS_INCLUDED = 2


def extra_kilos(kilos: int) -> int:
    return max(kilos - KILOS_INCLUDED, 0)


def shipping(subtotal: Decimal, kilos: int) -> Decimal:
    if subtotal == 0:
        return Decimal(0)
    return BASE_RATE + PER_EXTRA_KILO * extra_kilos(kilos)


def total(subtotal: Decimal, kilos: int) -> Decimal:
    return subtotal + shipping(subtotal, kilos)
