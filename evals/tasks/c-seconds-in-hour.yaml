tags: [c, trivial, held-out]
prompt: >-
  to_seconds in clock.c counts an hour as 360 seconds. An hour has 3600.
repo:
  checks:
    - make test
hiddenChecks:
  - command: cc -Werror=implicit-function-declaration -o /tmp/hidden hidden_test.c clock.c && /tmp/hidden
    timeoutMinutes: 5
files:
  clock.h: |
    long to_seconds(int hours, int minutes, int seconds);
  clock.c: |
    #include "clock.h"

    long to_seconds(int hours, int minutes, int seconds) {
        return hours * 360L + minutes * 60L + seconds;
    }
  test.c: |
    #include <assert.h>
    #include "clock.h"

    int main(void) {
        assert(to_seconds(0, 2, 5) == 125);
        return 0;
    }
  Makefile: |
    test:
    	cc -Wall -o /tmp/test test.c clock.c && /tmp/test
hidden:
  hidden_test.c: |
    #include <assert.h>
    #include "clock.h"

    int main(void) {
        assert(to_seconds(0, 2, 5) == 125);
        assert(to_seconds(1, 0, 0) == 3600);
        assert(to_seconds(23, 59, 59) == 86399);
        return 0;
    }
solution:
  clock.c: |
    #include "clock.h"

    long to_seconds(int hours, int minutes, int seconds) {
        return hours * 3600L + minutes * 60L + seconds;
    }
