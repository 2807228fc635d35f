tags: [python, trivial, tuning]
prompt: >-
  In retry.py, the default number of attempts is 3. Make it 5.
repo:
  checks:
    - python3 -m unittest
hiddenChecks:
  - command: python3 -m unittest tests test_hidden
    timeoutMinutes: 5
files:
  retry.py: |
    def retry(action, attempts=3):
        """Call action until it stops raising OSError."""
        for left in reversed(range(attempts)):
            try:
                return action()
            except OSError:
                if left == 0:
                    raise
  tests.py: |
    import unittest

    from retry import retry


    class Tests(unittest.TestCase):
        def test_returns_result(self):
            self.assertEqual(retry(lambda: 7), 7)
  .gitignore: |
    __pycache__/
hidden:
  test_hidden.py: |
    import unittest

    from unittest.mock import Mock

    from retry import retry


    class Tests(unittest.TestCase):
        def test_five_by_default(self):
            action = Mock(side_effect=OSError)
            self.assertRaises(OSError, retry, action)
            self.assertEqual(action.call_count, 5)

        def test_given_count(self):
            action = Mock(side_effect=OSError)
            self.assertRaises(OSError, retry, action, attempts=2)
            self.assertEqual(action.call_count, 2)

        def test_returns_result(self):
            self.assertEqual(retry(Mock(side_effect=[OSError, 7])), 7)
solution:
  retry.py: |
    def retry(action, attempts=5):
        """Call action until it stops raising OSError."""
        for left in reversed(range(attempts)):
            try:
                return action()
            except OSError:
                if left == 0:
                    raise
