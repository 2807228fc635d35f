tags: [c, medium, held-out]
prompt: >-
  Pushing onto a full ring corrupts it. It should drop the oldest value to make room, so that pops return
  the newest values in order.
repo:
  checks:
    - make test
hiddenChecks:
  - command: cc -Werror=implicit-function-declaration -o /tmp/hidden hidden_test.c ring.c && /tmp/hidden
    timeoutMinutes: 5
files:
  ring.h: |
    #define RING_SIZE 4

    struct ring {
        int values[RING_SIZE];
        int head, count;
    };

    void ring_push(struct ring *ring, int value);
    /* Returns 0 when the ring is empty. */
    int ring_pop(struct ring *ring, int *value);
  ring.c: |
    #include "ring.h"

    void ring_push(struct ring *ring, int value) {
        ring->values[(ring->head + ring->count) % RING_SIZE] = value;
        ring->count++;
    }

    int ring_pop(struct ring *ring, int *value) {
        if (ring->count == 0) return 0;
        *value = ring->values[ring->head];
        ring->head = (ring->head + 1) % RING_SIZE;
        ring->count--;
        return 1;
    }
  test.c: |
    #include <assert.h>
    #include "ring.h"

    int main(void) {
        struct ring ring = {0};
        int value;
        ring_push(&ring, 7);
        assert(ring_pop(&ring, &value) && value == 7);
        return 0;
    }
  Makefile: |
    test:
    	cc -Wall -o /tmp/test test.c ring.c && /tmp/test
hidden:
  hidden_test.c: |
    #include <assert.h>
    #include "ring.h"

    int main(void) {
        struct ring ring = {0};
        int value;
        for (int pushed = 1; pushed <= 11; pushed++) {
            for (int i = 1; i <= pushed; i++) ring_push(&ring, i);
            for (int i = pushed > 4 ? pushed - 3 : 1; i <= pushed; i++) assert(ring_pop(&ring, &value) && value == i);
            assert(!ring_pop(&ring, &value));
        }
        return 0;
    }
solution:
  ring.c: |
    #include "ring.h"

    void ring_push(struct ring *ring, int value) {
        ring->values[(ring->head + ring->count) % RING_SIZE] = value;
        if (ring->count == RING_SIZE) ring->head = (ring->head + 1) % RING_SIZE;
        else ring->count++;
    }

    int ring_pop(struct ring *ring, int *value) {
        if (ring->count == 0) return 0;
        *value = ring->values[ring->head];
        ring->head = (ring->head + 1) % RING_SIZE;
        ring->count--;
        return 1;
    }
