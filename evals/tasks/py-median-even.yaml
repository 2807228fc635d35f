tags: [python, easy, tuning]
prompt: >-
  The tests fail. Fix the code, and leave the tests as they are.
repo:
  checks:
    - python3 -m unittest
hiddenChecks:
  - command: python3 -m unittest tests test_hidden
    timeoutMinutes: 5
files:
  averages.py: |
    def mean(values):
        return sum(values) / len(values)


    def median(values):
        """The middle value, or the mean of the two middle ones."""
        ordered = sorted(values)
        return ordered[len(ordered) // 2]
  tests.py: |
    import unittest

    from averages import median


    class Tests(unittest.TestCase):
        def test_odd(self):
            self.assertEqual(median([3, 1, 2]), 2)

        def test_even(self):
            self.assertEqual(median([4, 1, 3, 2]), 2.5)
  .gitignore: |
    __pycache__/
hidden:
  test_hidden.py: |
    import unittest

    from averages import mean, median


    class Tests(unittest.TestCase):
        def test_odd(self):
            self.assertEqual(median([9, 1, 5, 7, 2]), 5)
            self.assertEqual(median([4]), 4)

        def test_even(self):
            self.assertEqual(median([10, 2]), 6)
            self.assertEqual(median([8, 1, 100, 3, 4, 2]), 3.5)

        def test_mean(self):
            self.assertEqual(mean([1, 2, 6]), 3)
solution:
  averages.py: |
    def mean(values):
        return sum(values) / len(values)


    def median(values):
        """The middle value, or the mean of the two middle ones."""
        ordered = sorted(values)
        middle = len(ordered) // 2
        if len(ordered) % 2:
            return ordered[middle]
        return mean(ordered[middle - 1 : middle + 1])
