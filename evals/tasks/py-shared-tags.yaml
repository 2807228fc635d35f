tags: [python, easy, held-out]
prompt: >-
  The tests fail. Fix the code, and leave the tests as they are.
repo:
  checks:
    - python3 -m unittest
hiddenChecks:
  - command: python3 -m unittest tests test_hidden
    timeoutMinutes: 5
files:
  notes.py: |
    class Note:
        def __init__(self, title, tags=[]):
            self.title = title
            self.tags = tags

        def tag(self, name):
            if name not in self.tags:
                self.tags.append(name)
  tests.py: |
    import unittest

    from notes import Note


    class Tests(unittest.TestCase):
        def test_notes_have_their_own_tags(self):
            Note("first").tag("work")
            self.assertEqual(Note("second").tags, [])
  .gitignore: |
    __pycache__/
hidden:
  test_hidden.py: |
    import unittest

    from notes import Note


    class Tests(unittest.TestCase):
        def test_own_tags(self):
            first, second = Note("a"), Note("b")
            first.tag("x")
            first.tag("x")
            second.tag("y")
            self.assertEqual((first.tags, second.tags), (["x"], ["y"]))

        def test_given_tags(self):
            note = Note("a", ["x"])
            note.tag("y")
            self.assertEqual((note.title, note.tags), ("a", ["x", "y"]))
solution:
  notes.py: |
    class Note:
        def __init__(self, title, tags=()):
            self.title = title
            self.tags = list(tags)

        def tag(self, name):
            if name not in self.tags:
                self.tags.append(name)
