/* The functions of math.h whose result C defines to the bit. None has a loop. */

static REAL __builtin_fdim$(REAL x, REAL y) { return x <= y ? 0 : x - y; }

static REAL __builtin_modf$(REAL x, REAL *whole) {
  REAL truncated = __builtin_trunc$(x);
  *whole = truncated;
  return __builtin_copysign$(x == truncated ? 0 : x - truncated, x);
}

/* Three steps of long division give the quotient's low bits, and each difference is exact. A fourth rounds to the nearest, or the even. */
static REAL __builtin_remquo$(REAL x, REAL y, int *low_bits) {
  REAL divisor = __builtin_fabs$(y), rest = __builtin_fmod$(x, 8 * y);
  if (rest != rest) return rest;
  int quotient = 0;
  rest = __builtin_fabs$(rest);
  if (rest >= 4 * divisor) rest -= 4 * divisor, quotient = 4;
  if (rest >= 2 * divisor) rest -= 2 * divisor, quotient += 2;
  if (rest >= divisor) rest -= divisor, quotient++;
  if (rest > divisor - rest | rest == divisor - rest & quotient) rest -= divisor, quotient++;
  *low_bits = x < 0 != y < 0 ? -quotient : quotient;
  return rest * __builtin_copysign$(1, x);
}

static REAL __builtin_remainder$(REAL x, REAL y) {
  int low_bits;
  return __builtin_remquo$(x, y, &low_bits);
}

static int __builtin_finite$(REAL x) { return __builtin_fabs$(x) < 1 / 0.0$; }
