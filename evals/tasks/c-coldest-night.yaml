tags: [c, easy, tuning]
prompt: >-
  The weather log says that the warmest reading of a freezing night is 0, even when every reading is below
  zero. Fix it.
repo:
  checks:
    - make test
hiddenChecks:
  - command: cc -Werror=implicit-function-declaration -o /tmp/hidden hidden_test.c weather.c && /tmp/hidden
    timeoutMinutes: 5
files:
  weather.h: |
    /* There is always at least one reading. */
    int warmest(const int *readings, int count);
  weather.c: |
    #include "weather.h"

    int warmest(const int *readings, int count) {
        int best = 0;
        for (int i = 0; i < count; i++) {
            if (readings[i] > best) best = readings[i];
        }
        return best;
    }
  test.c: |
    #include <assert.h>
    #include "weather.h"

    int main(void) {
        int day[] = {3, 9, 4};
        assert(warmest(day, 3) == 9);
        return 0;
    }
  Makefile: |
    test:
    	cc -Wall -o /tmp/test test.c weather.c && /tmp/test
hidden:
  hidden_test.c: |
    #include <assert.h>
    #include "weather.h"

    int main(void) {
        int night[] = {-8, -3, -5}, day[] = {3, -9, 4}, deep[] = {-200000};
        assert(warmest(night, 3) == -3);
        assert(warmest(night, 1) == -8);
        assert(warmest(day, 3) == 4);
        assert(warmest(deep, 1) == -200000);
        return 0;
    }
solution:
  weather.c: |
    #include "weather.h"

    int warmest(const int *readings, int count) {
        int best = readings[0];
        for (int i = 0; i < count; i++) {
            if (readings[i] > best) best = readings[i];
        }
        return best;
    }
