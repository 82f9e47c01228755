// The two least of 100 values, and then their places.
#include <stdint.h>

void two_least(const int32_t value[100], int32_t found[4]) {
  int32_t least = value[0], second = INT32_MAX, at = 0, second_at = -1;
  for (int i = 1; i < 100; i++) {
    if (value[i] < least) {
      second = least, second_at = at;
      least = value[i], at = i;
    } else if (value[i] < second) {
      second = value[i], second_at = i;
    }
  }
  found[0] = least, found[1] = second, found[2] = at, found[3] = second_at;
}
