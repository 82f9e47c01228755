/* The functions of math.h that round, made of exp, log and sin. Only the gamma functions have loops. */

/* The quotient mends what the sum has lost. */
static REAL __builtin_log1p$(REAL x) {
  REAL sum = 1 + x, logarithm = __builtin_log$(sum);
  return sum == 1 ? x : x > -1 & x < 0x1p60$ ? logarithm + (x - (sum - 1)) / sum : logarithm;
}

/* Near 0, the error of the power cancels between the difference and the logarithm (Kahan). */
static REAL __builtin_expm1$(REAL x) {
  REAL power = __builtin_exp$(x);
  return power == 1 ? x : __builtin_fabs$(x) < 1 ? (power - 1) * (x / __builtin_log$(power)) : power - 1;
}

/* Past 2^30 the root is the operand itself, and its square may overflow. */
static REAL __builtin_asinh$(REAL x) {
  REAL size = __builtin_fabs$(x), square = x * x;
  int is_small = size < 0x1p30$;
  REAL logarithm = __builtin_log1p$(is_small ? size + square / (1 + __builtin_sqrt$(1 + square)) : size - 1);
  return __builtin_copysign$(is_small ? logarithm : logarithm + 0.69314718055994531$, x);
}

static REAL __builtin_acosh$(REAL x) {
  REAL excess = x - 1;
  int is_small = x < 0x1p30$;
  REAL logarithm = __builtin_log1p$(is_small ? excess + __builtin_sqrt$(excess * (x + 1)) : excess);
  return x < 1 ? 0.0$ / 0.0$ : is_small ? logarithm : logarithm + 0.69314718055994531$;
}

static REAL __builtin_atanh$(REAL x) {
  REAL size = __builtin_fabs$(x), result = __builtin_copysign$(0.5$ * __builtin_log1p$((size + size) / (1 - size)), x);
  return size > 1 ? 0.0$ / 0.0$ : result;
}

/* erfc(x) * exp(x * x), from 3/4 to where erfc underflows. */
static REAL __cgramap_scaled_erfc$(REAL x) { return __cgramap_erfc_polynomial$((x - 3) / (x + 3)) / (x + 3); }

static REAL __builtin_erf$(REAL x) {
  REAL size = __builtin_fabs$(x) > 6 ? 6 : __builtin_fabs$(x), square = size * size;
  REAL near = size + size * __cgramap_erf_polynomial$(square), far = 1 - __cgramap_scaled_erfc$(size) * __builtin_exp$(-square);
  return __builtin_copysign$(size < 0.75$ ? near : far, x);
}

/* The exponential would magnify the error of a square, so the operand is split into a part whose square is exact, and the rest. */
static REAL __builtin_erfc$(REAL x) {
  REAL size = __builtin_fabs$(x) > 28 ? 28 : __builtin_fabs$(x), part = __builtin_floor$(size * 128) * 0x1p-7$;
  REAL tail = __cgramap_scaled_erfc$(size) * __builtin_exp$((part - size) * (part + size)) * __builtin_exp$(-part * part);
  REAL near = 1 - x - x * __cgramap_erf_polynomial$(x * x);
  return x != x ? x : size < 0.75$ ? near : x < 0 ? 2 - tail : tail;
}

/* The recurrence leads from near 2 to x, so factorials are exact where the type holds them. Past 200, either way, the result is infinite or 0. */
static REAL __builtin_tgamma$(REAL x) {
  REAL whole = __builtin_round$(x), rest = x - whole;
  if (x != x | x > 200) return x + 1 / 0.0$;
  if (x == 0) return 1 / x;
  if (x < 0 & x == whole) return -(0.0$ / 0.0$);
  if (x < -200) return __builtin_fmod$(__builtin_floor$(x), 2) ? -0.0$ : 0.0$;
  REAL result = __builtin_exp$(rest * __cgramap_lgamma_polynomial$(rest));
  int end = whole;
  for (int k = 2; k < end; k++) result *= k + rest;
  for (int k = 1; k >= end; k--) result /= k + rest;
  return result;
}

/* Stirling's series, which from 16 on needs no more terms. */
static REAL __cgramap_stirling$(REAL x) {
  REAL s = 1 / (x * x), series = (1 / 12.0$ - s * (1 / 360.0$ - s * (1 / 1260.0$ - s * (1 / 1680.0$ - s / 1188)))) / x;
  return (x - 0.5$) * (__builtin_log$(x) - 1) + (0.41893853320467274$ + series);
}

/* The polynomial keeps the digits near the zeros at 1 and 2. A large negative operand is reflected. */
static REAL __builtin_lgamma$(REAL x) {
  REAL whole = __builtin_round$(x), rest = x - whole, size = __builtin_fabs$(x), pi = 3.1415926535897932$;
  if (x != x) return x;
  if (size == 1 / 0.0$ | x <= 0 & rest == 0) return 1 / 0.0$;
  if (size >= 16) {
    REAL of_size = __cgramap_stirling$(size);
    return x > 0 ? of_size : __builtin_log$(pi / __builtin_fabs$(x * __builtin_sin$(pi * rest))) - of_size;
  }
  if (whole < 0 | whole > 2) return __builtin_log$(__builtin_fabs$(__builtin_tgamma$(x)));
  REAL result = rest * __cgramap_lgamma_polynomial$(rest);
  return whole == 2 ? result : result - __builtin_log1p$(rest) - (whole == 1 ? 0 : __builtin_log$(size));
}

static REAL __builtin_exp10$(REAL x) { return __builtin_pow$(10, x); }

static void __builtin_sincos$(REAL x, REAL *sine, REAL *cosine) { *sine = __builtin_sin$(x), *cosine = __builtin_cos$(x); }
