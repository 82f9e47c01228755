// The 2,304 butterflies of a radix-2 FFT of 512 points, with 15 bits after the point. The inputs are in bit-reversed order.
#include <stdint.h>

static int32_t times(int32_t a, int32_t b) { return (int64_t)a * b >> 15; }

void butterflies(int32_t re[512], int32_t im[512], const int32_t cosine[256], const int32_t sine[256]) {
  for (int half = 1, step = 256; half < 512; half *= 2, step /= 2)
    for (int base = 0; base < 512; base += 2 * half)
      for (int k = 0; k < half; k++) {
        int near = base + k, far = near + half;
        int32_t turned_re = times(cosine[k * step], re[far]) - times(sine[k * step], im[far]);
        int32_t turned_im = times(cosine[k * step], im[far]) + times(sine[k * step], re[far]);
        re[far] = re[near] - turned_re;
        im[far] = im[near] - turned_im;
        re[near] += turned_re;
        im[near] += turned_im;
      }
}
