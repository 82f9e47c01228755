// Bubble sort, which stops when nothing moves.
#include <stdint.h>

void kernel(int16_t a[32]) {
  for (int end = 31, moved = 1; moved; end--) {
    moved = 0;
    for (int i = 0; i < end; i++)
      if (a[i] > a[i + 1]) {
        int16_t t = a[i];
        a[i] = a[i + 1], a[i + 1] = t;
        moved = 1;
      }
  }
}
