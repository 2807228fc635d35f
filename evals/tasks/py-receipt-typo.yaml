tags: [python, trivial, held-out]
prompt: >-
  Receipts from receipt.py say "Totl". They should say "Total".
repo:
  checks:
    - python3 -m unittest
hiddenChecks:
  - command: python3 -m unittest tests test_hidden
    timeoutMinutes: 5
files:
  receipt.py: |
    def receipt(items):
        """One line for each (name, cents), and then their sum."""
        lines = [f"{name}: {cents / 100:.2f}" for name, cents in items]
        total = sum(cents for _, cents in items)
        lines.append(f"Totl: {total / 100:.2f}")
        return lines
  tests.py: |
    import unittest

    from receipt import receipt


    class Tests(unittest.TestCase):
        def test_lists_items(self):
            self.assertEqual(receipt([("Tea", 250)])[0], "Tea: 2.50")
  .gitignore: |
    __pycache__/
hidden:
  test_hidden.py: |
    import unittest

    from receipt import receipt


    class Tests(unittest.TestCase):
        def test_total(self):
            self.assertEqual(receipt([("Tea", 250), ("Bun", 105)]), ["Tea: 2.50", "Bun: 1.05", "Total: 3.55"])

        def test_empty(self):
            self.assertEqual(receipt([]), ["Total: 0.00"])
solution:
  receipt.py: |
    def receipt(items):
        """One line for each (name, cents), and then their sum."""
        lines = [f"{name}: {cents / 100:.2f}" for name, cents in items]
        total = sum(cents for _, cents in items)
        lines.append(f"Total: {total / 100:.2f}")
        return lines
