tags: [python, hard, held-out]
prompt: >-
  build_order recurses without end when targets depend on each other. Make it raise CycleError instead, with
  a `cycle` attribute that lists just the targets of the loop, in order and with the first repeated at the
  end, such as ['a', 'b', 'a']. A target that two others share is not a loop.
repo:
  checks:
    - python3 -m unittest
hiddenChecks:
  - command: python3 -m unittest tests test_hidden
    timeoutMinutes: 5
files:
  errors.py: |
    class BuildError(Exception):
        pass


    class CycleError(BuildError):
        pass
  order.py: |
    def build_order(needs, goal):
        """The targets that goal needs, each after its own needs, and then goal."""
        done = []

        def visit(target):
            if target in done:
                return
            for need in needs.get(target, []):
                visit(need)
            done.append(target)

        visit(goal)
        return done
  tests.py: |
    import unittest

    from order import build_order


    class Tests(unittest.TestCase):
        def test_needs_first(self):
            self.assertEqual(build_order({"app": ["lib"]}, "app"), ["lib", "app"])
  .gitignore: |
    __pycache__/
hidden:
  test_hidden.py: |
    import unittest

    from errors import CycleError
    from order import build_order


    class Tests(unittest.TestCase):
        def test_shared(self):
            needs = {"a": ["b", "c"], "b": ["d"], "c": ["d"]}
            self.assertEqual(build_order(needs, "a"), ["d", "b", "c", "a"])

        def test_loop(self):
            with self.assertRaises(CycleError) as caught:
                build_order({"top": ["a"], "a": ["x", "b"], "b": ["c"], "c": ["a"]}, "top")
            self.assertEqual(caught.exception.cycle, ["a", "b", "c", "a"])

        def test_own_need(self):
            with self.assertRaises(CycleError) as caught:
                build_order({"a": ["a"]}, "a")
            self.assertEqual(caught.exception.cycle, ["a", "a"])
solution:
  errors.py: |
    class BuildError(Exception):
        pass


    class CycleError(BuildError):
        def __init__(self, cycle):
            super().__init__(" -> ".join(cycle))
            self.cycle = cycle
  order.py: |
    from errors import CycleError


    def build_order(needs, goal):
        """The targets that goal needs, each after its own needs, and then goal."""
        done = []

        def visit(target, path):
            if target in done:
                return
            if target in path:
                raise CycleError(path[path.index(target) :] + [target])
            for need in needs.get(target, []):
                visit(need, path + [target])
            done.append(target)

        visit(goal, [])
        return done
