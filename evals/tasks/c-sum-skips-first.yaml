tags: [c, trivial, tuning]
prompt: >-
  sum in stats.c skips the first value of the array. It should add all of them.
repo:
  checks:
    - make test
hiddenChecks:
  - command: cc -Werror=implicit-function-declaration -o /tmp/hidden hidden_test.c stats.c && /tmp/hidden
    timeoutMinutes: 5
files:
  stats.h: |
    long sum(const int *values, int count);
  stats.c: |
    #include "stats.h"

    long sum(const int *values, int count) {
        long total = 0;
        for (int i = 1; i < count; i++) total += values[i];
        return total;
    }
  test.c: |
    #include <assert.h>
    #include "stats.h"

    int main(void) {
        int values[] = {0, 2, 3};
        assert(sum(values, 3) == 5);
        return 0;
    }
  Makefile: |
    test:
    	cc -Wall -o /tmp/test test.c stats.c && /tmp/test
hidden:
  hidden_test.c: |
    #include <assert.h>
    #include "stats.h"

    int main(void) {
        int values[] = {7, -2, 3, 100};
        assert(sum(values, 0) == 0);
        assert(sum(values, 1) == 7);
        assert(sum(values, 3) == 8);
        return 0;
    }
solution:
  stats.c: |
    #include "stats.h"

    long sum(const int *values, int count) {
        long total = 0;
        for (int i = 0; i < count; i++) total += values[i];
        return total;
    }
