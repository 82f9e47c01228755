// Butterflies of a complex FFT in Q15, in place and scaled at each stage.
// It is small unless FULL is defined.
#ifndef FULL
#define FULL 0
#endif
#ifndef N
#define N (FULL ? 256 : 32)
#endif

#include <stdint.h>

typedef struct { int16_t re, im; } Complex;

void fft_q15(Complex x[N], const Complex twiddle[N / 2]) {
  for (int half = 1, step = N / 2; half < N; half <<= 1, step >>= 1)
    for (int group = 0; group < N; group += 2 * half)
      for (int k = 0; k < half; k++) {
        Complex w = twiddle[k * step], a = x[group + k], b = x[group + k + half];
        int32_t re = (b.re * w.re - b.im * w.im) >> 15, im = (b.re * w.im + b.im * w.re) >> 15;
        x[group + k] = (Complex){(a.re + re) >> 1, (a.im + im) >> 1};
        x[group + k + half] = (Complex){(a.re - re) >> 1, (a.im - im) >> 1};
      }
}
