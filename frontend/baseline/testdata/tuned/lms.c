// An adaptive filter, whose state is a struct.
#include <stdint.h>

typedef struct { int16_t weight[16], history[16]; int32_t error; } Filter;

void kernel(Filter f[1], const int16_t in[32], const int16_t wanted[32]) {
  for (int n = 0; n < 32; n++) {
    for (int k = 15; k > 0; k--) f->history[k] = f->history[k - 1];
    f->history[0] = in[n];
    int32_t sum = 0;
    for (int k = 0; k < 16; k++) sum += f->weight[k] * f->history[k];
    f->error = wanted[n] - (sum >> 15);
    for (int k = 0; k < 16; k++) f->weight[k] += (f->error * f->history[k]) >> 18;
  }
}
