tags: [python, medium, held-out]
prompt: >-
  Rename the function get_usr to find_user everywhere. Do not keep the old name.
repo:
  checks:
    - python3 -m unittest
hiddenChecks:
  - command: python3 -m unittest tests test_hidden
    timeoutMinutes: 5
files:
  users.py: |
    USERS = {1: {"name": "admin", "active": True}, 2: {"name": "guest", "active": False}}


    def get_usr(user_id):
        return USERS.get(user_id)
  access.py: |
    from users import get_usr


    def may_sign_in(user_id):
        user = get_usr(user_id)
        return bool(user and user["active"])
  greeting.py: |
    import users


    def greet(user_id):
        return "Hello, " + users.get_usr(user_id)["name"]
  tests.py: |
    import unittest

    from access import may_sign_in


    class Tests(unittest.TestCase):
        def test_active(self):
            self.assertTrue(may_sign_in(1))
  .gitignore: |
    __pycache__/
hidden:
  test_hidden.py: |
    import unittest

    import access
    import greeting
    import users


    class Tests(unittest.TestCase):
        def test_renamed(self):
            self.assertEqual(users.find_user(2)["name"], "guest")
            self.assertFalse(hasattr(users, "get_usr") or hasattr(access, "get_usr"))

        def test_callers(self):
            self.assertEqual([access.may_sign_in(n) for n in (1, 2, 3)], [True, False, False])
            self.assertEqual(greeting.greet(1), "Hello, admin")
solution:
  users.py: |
    USERS = {1: {"name": "admin", "active": True}, 2: {"name": "guest", "active": False}}


    def find_user(user_id):
        return USERS.get(user_id)
  access.py: |
    from users import find_user


    def may_sign_in(user_id):
        user = find_user(user_id)
        return bool(user and user["active"])
  greeting.py: |
    import users


    def greet(user_id):
        return "Hello, " + users.find_user(user_id)["name"]
