tags: [c, medium, tuning]
prompt: >-
  Add `void trim(char *text)` to the text library, and declare it in the header. It removes white space from
  both ends of the string, in place.
repo:
  checks:
    - make test
hiddenChecks:
  - command: cc -Werror=implicit-function-declaration -o /tmp/hidden hidden_test.c text.c && /tmp/hidden
    timeoutMinutes: 5
files:
  text.h: |
    void to_upper(char *text);
  text.c: |
    #include <ctype.h>
    #include "text.h"

    void to_upper(char *text) {
        for (; *text; text++) *text = (char)toupper((unsigned char)*text);
    }
  test.c: |
    #include <assert.h>
    #include <string.h>
    #include "text.h"

    int main(void) {
        char word[] = "abc";
        to_upper(word);
        assert(strcmp(word, "ABC") == 0);
        return 0;
    }
  Makefile: |
    test:
    	cc -Wall -o /tmp/test test.c text.c && /tmp/test
hidden:
  hidden_test.c: |
    #include <assert.h>
    #include <string.h>
    #include "text.h"

    int main(void) {
        const char *cases[][2] = {{"  a b ", "a b"}, {"\t\nx\r\n", "x"}, {"same", "same"}, {"   ", ""}, {"", ""}};
        char text[16];
        for (int i = 0; i < 5; i++) {
            trim(strcpy(text, cases[i][0]));
            assert(strcmp(text, cases[i][1]) == 0);
        }
        to_upper(strcpy(text, "abc"));
        assert(strcmp(text, "ABC") == 0);
        return 0;
    }
solution:
  text.h: |
    void to_upper(char *text);
    void trim(char *text);
  text.c: |
    #include <ctype.h>
    #include <string.h>
    #include "text.h"

    void to_upper(char *text) {
        for (; *text; text++) *text = (char)toupper((unsigned char)*text);
    }

    void trim(char *text) {
        const char *start = text;
        while (isspace((unsigned char)*start)) start++;
        size_t length = strlen(start);
        while (length > 0 && isspace((unsigned char)start[length - 1])) length--;
        memmove(text, start, length);
        text[length] = '\0';
    }
