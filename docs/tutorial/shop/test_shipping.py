from decimal import Decimal
from unittest import TestCase

from shipping import shipping, total


class Shipping(TestCase):
    def test_a_light_order_pays_the_base_rate(self):
        assert shipping(Decimal(30), kilos=1) == Decimal("4.90")

    def test_a_heavy_order_pays_for_each_extra_kilo(self):
        assert shipping(Decimal(30), kilos=5) == Decimal("8.50")

    def test_an_empty_order_pays_nothing(self):
        assert shipping(Decimal(0), kilos=0) == 0

    def test_the_total_includes_shipping(self):
        assert total(Decimal(30), kilos=1) == Decimal("34.90")
