tags: [python, hard, tuning]
prompt: >-
  An order that cannot be filled leaves the stock partly taken. Make Stock.take all or nothing. Its OutOfStock
  error must have a `missing` attribute that maps every short item to how many are lacking. An order may name
  an item more than once, or one that was never stocked.
repo:
  checks:
    - python3 -m unittest
hiddenChecks:
  - command: python3 -m unittest tests test_hidden
    timeoutMinutes: 5
files:
  errors.py: |
    class StockError(Exception):
        pass


    class OutOfStock(StockError):
        pass
  stock.py: |
    from errors import OutOfStock


    class Stock:
        def __init__(self, counts):
            self.counts = dict(counts)

        def take(self, order):
            """order is a list of (item, quantity)."""
            for item, quantity in order:
                if self.counts[item] < quantity:
                    raise OutOfStock(item)
                self.counts[item] -= quantity
  tests.py: |
    import unittest

    from stock import Stock


    class Tests(unittest.TestCase):
        def test_takes(self):
            stock = Stock({"nut": 5})
            stock.take([("nut", 2)])
            self.assertEqual(stock.counts, {"nut": 3})
  .gitignore: |
    __pycache__/
hidden:
  test_hidden.py: |
    import unittest

    from errors import OutOfStock
    from stock import Stock


    class Tests(unittest.TestCase):
        def test_takes(self):
            stock = Stock({"nut": 5, "bolt": 1})
            stock.take([("nut", 2), ("bolt", 1), ("nut", 3)])
            self.assertEqual(stock.counts, {"nut": 0, "bolt": 0})

        def test_all_or_nothing(self):
            stock = Stock({"nut": 5, "bolt": 4})
            with self.assertRaises(OutOfStock) as caught:
                stock.take([("bolt", 1), ("nut", 4), ("gear", 2), ("nut", 4)])
            self.assertEqual(caught.exception.missing, {"nut": 3, "gear": 2})
            self.assertEqual(stock.counts, {"nut": 5, "bolt": 4})
solution:
  errors.py: |
    class StockError(Exception):
        pass


    class OutOfStock(StockError):
        def __init__(self, missing):
            super().__init__(", ".join(missing))
            self.missing = missing
  stock.py: |
    from collections import Counter

    from errors import OutOfStock


    class Stock:
        def __init__(self, counts):
            self.counts = dict(counts)

        def take(self, order):
            """order is a list of (item, quantity)."""
            wanted = Counter()
            for item, quantity in order:
                wanted[item] += quantity
            missing = wanted - Counter(self.counts)
            if missing:
                raise OutOfStock(dict(missing))
            for item, quantity in wanted.items():
                self.counts[item] -= quantity
