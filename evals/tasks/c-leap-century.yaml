tags: [c, easy, held-out]
prompt: >-
  The calendar gives February 1900 a 29th day. Years that divide by 100 are not leap years, unless they divide
  by 400. Fix it.
repo:
  checks:
    - make test
hiddenChecks:
  - command: cc -Werror=implicit-function-declaration -o /tmp/hidden hidden_test.c calendar.c && /tmp/hidden
    timeoutMinutes: 5
files:
  calendar.h: |
    int days_in_month(int year, int month);
  calendar.c: |
    #include "calendar.h"

    static int is_leap(int year) {
        return year % 4 == 0;
    }

    int days_in_month(int year, int month) {
        if (month == 2) return is_leap(year) ? 29 : 28;
        return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
    }
  test.c: |
    #include <assert.h>
    #include "calendar.h"

    int main(void) {
        assert(days_in_month(2024, 2) == 29);
        return 0;
    }
  Makefile: |
    test:
    	cc -Wall -o /tmp/test test.c calendar.c && /tmp/test
hidden:
  hidden_test.c: |
    #include <assert.h>
    #include "calendar.h"

    int main(void) {
        assert(days_in_month(1900, 2) == 28);
        assert(days_in_month(2100, 2) == 28);
        assert(days_in_month(2000, 2) == 29);
        assert(days_in_month(2024, 2) == 29);
        assert(days_in_month(2023, 2) == 28);
        assert(days_in_month(1900, 4) == 30);
        assert(days_in_month(1900, 12) == 31);
        return 0;
    }
solution:
  calendar.c: |
    #include "calendar.h"

    static int is_leap(int year) {
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    }

    int days_in_month(int year, int month) {
        if (month == 2) return is_leap(year) ? 29 : 28;
        return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
    }
