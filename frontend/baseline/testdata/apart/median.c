// The median of three neighbours.
#include <stdint.h>

void kernel(const int16_t in[130], int16_t out[128]) {
  for (int i = 0; i < 128; i++) {
    int a = in[i], b = in[i + 1], c = in[i + 2];
    int low = a < b ? a : b, high = a < b ? b : a;
    out[i] = c < low ? low : c > high ? high : c;
  }
}
