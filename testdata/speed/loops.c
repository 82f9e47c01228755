// Loops whose plain graphs are slower than the loops allow. suite.toml maps each function by itself.
#include <math.h>
#include <stdint.h>

// An 8-bit accumulator.
uint8_t byte_sum(uint8_t a[64]) {
  uint8_t s = 0;
  for (int i = 0; i < 64; i++) s += a[i];
  return s;
}

// A nest with 8-bit counters.
void byte_counter(uint8_t a[24][24], uint8_t b[24][24], uint8_t c[24][24]) {
  for (uint8_t i = 0; i < 24; i++)
    for (uint8_t j = 0; j < 24; j++)
      for (uint8_t k = 0; k < 24; k++)
        c[i][j] += (uint8_t)(a[i][k] * b[k][j]);
}

// Only cells of one colour are written, and only the other colour is read in the same row.
void checkerboard(int g[18][34]) {
  for (int y = 1; y < 17; y++)
    for (int x = 1; x < 33; x++)
      if ((x + y) % 2 == 0)
        g[y][x] = (g[y][x - 1] + g[y][x + 1] + g[y - 1][x]) >> 2;
}

// Two time planes, chosen by t % 2.
void time_parity(int u[2][66]) {
  for (int t = 0; t < 8; t++)
    for (int i = 1; i < 65; i++)
      u[(t + 1) % 2][i] = (u[t % 2][i - 1] + u[t % 2][i] + u[t % 2][i + 1]) >> 2;
}

// The value just stored is loaded again.
void store_to_load(float a[256], float b[256]) { for (int i = 1; i < 256; i++) a[i] = a[i - 1] + b[i]; }

// Each element comes from the two before it.
void two_back(unsigned s[64]) {
  for (int k = 2; k < 64; k++)
    s[k] = s[k - 1] ^ s[k - 2];
}

// The first words are copied and the others come from earlier ones, in one loop.
void schedule_words(unsigned seed[12], unsigned w[60]) {
  for (int t = 0; t < 60; t++)
    w[t] = t < 12 ? seed[t] : w[t - 2] ^ w[t - 7] ^ w[t - 12];
}

// p is in, then out. Each element is read before it is written.
void in_place_stages(float in[64], float out[64], float g[2]) {
  float *p = in;
  for (int s = 0; s < 2; s++) {
    float *q = out, y = 0;
    for (int i = 0; i < 64; i++) { y = (*p++ * g[s] + 1) * 0.25f + y; *q++ = y; }
    p = out;
  }
}

// The rounds of a hash, with eight rotating state words.
#define ROT(v, n) ((v) >> (n) | (v) << (32 - (n)))
void hash_rounds(unsigned st[8], unsigned key[64], unsigned msg[64]) {
  unsigned p = st[0], q = st[1], r = st[2], s = st[3], t = st[4], u = st[5], v = st[6], w = st[7];
  for (int i = 0; i < 64; i++) {
    unsigned x = w + (ROT(t, 5) ^ ROT(t, 12) ^ ROT(t, 23)) + ((t & u) ^ (~t & v)) + key[i] + msg[i];
    unsigned y = (ROT(p, 3) ^ ROT(p, 14) ^ ROT(p, 21)) + ((p & q) ^ (p & r) ^ (q & r));
    w = v; v = u; u = t; t = s + x; s = r; r = q; q = p; p = x + y;
  }
  st[0] += p; st[1] += q; st[2] += r; st[3] += s; st[4] += t; st[5] += u; st[6] += v; st[7] += w;
}

// A maximum by compare and select.
float float_max(float a[256]) { float m = a[0]; for (int i = 1; i < 256; i++) if (a[i] > m) m = a[i]; return m; }

// A maximum by the library's function.
float library_max(float a[64]) {
  float m = a[0];
  for (int i = 1; i < 64; i++) m = fmaxf(m, a[i]);
  return m;
}

// A minimum with its index, as in Viterbi's algorithm.
int argmin(double a[64], double b[64]) { double m = a[0] + b[0]; int k = 0; for (int i = 1; i < 64; i++) { double p = a[i] + b[i]; if (p < m) { m = p; k = i; } } return k; }

// A sum under a condition.
float float_guarded_sum(float a[256]) { float s = 0; for (int i = 0; i < 256; i++) if (a[i] > 0) s += a[i]; return s; }

// An absolute value written as a conditional.
void abs_only(int a[32], int o[32]) {
  for (int i = 0; i < 32; i++) o[i] = a[i] < 0 ? -a[i] : a[i];
}

// A clamp written as two conditionals.
void clamp_to_byte(const int a[64], int b[64]) {
  for (int i = 0; i < 64; i++) b[i] = a[i] > 127 ? 127 : a[i] < -128 ? -128 : a[i];
}

// Two inner loops of three trips.
void tiny_inner(int in[32][32], int out[30][30], int w[3][3]) {
  for (int y = 0; y < 30; y++) for (int x = 0; x < 30; x++) {
    int s = 0;
    for (int v = 0; v < 3; v++) for (int u = 0; u < 3; u++) s += w[v][u] * in[y + v][x + u];
    out[y][x] = s;
  }
}

// A line buffer and a window, shifted by small inner loops.
void line_buffer(int img[16][32], int out[16][32]) {
  int line[2][32] = {{0}}, win[3][3] = {{0}};
  for (int y = 0; y < 16; y++)
    for (int x = 0; x < 32; x++) {
#pragma HLS PIPELINE II=1
      for (int r = 0; r < 3; r++)
        for (int c = 0; c < 2; c++) win[r][c] = win[r][c + 1];
      win[0][2] = line[0][x];
      win[1][2] = line[0][x] = line[1][x];
      win[2][2] = line[1][x] = img[y][x];
      int s = 0;
      for (int r = 0; r < 3; r++)
        for (int c = 0; c < 3; c++) s += win[r][c];
      out[y][x] = s;
    }
}

// The indices are distinct, which only the user knows.
void scatter_promise(int to[128], int d[128], int acc[128]) {
#pragma GCC ivdep
  for (int i = 0; i < 128; i++) {
#pragma HLS DEPENDENCE variable=acc inter false
    acc[to[i]] = acc[to[i]] * 3 + d[i];
  }
}

// Butterflies whose indices are made with | and ^.
void xor_index(float v[256], int bit) {
  int span = 1 << (bit & 7);
#pragma GCC ivdep
  for (int hi = span; hi < 256; hi++) { hi |= span; int lo = hi ^ span; float t = v[lo] + v[hi]; v[hi] = (v[lo] - v[hi]) * 0.5f; v[lo] = t; }
}
