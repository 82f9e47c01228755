/* The functions of math.h that take a number apart or put it together. All are exact, and none has a loop. */

static WORD __cgramap_bits$(REAL x) {
  union { REAL number; WORD bits; } both = {x};
  return both.bits;
}

static REAL __cgramap_number$(WORD bits) {
  union { WORD bits; REAL number; } both = {bits};
  return both.number;
}

/* For the exponent of a normal number. */
static REAL __cgramap_two_to$(int n) { return __cgramap_number$((WORD)(n + BIAS) << FRACTION_BITS); }

static int __cgramap_normal_exponent$(int n) { return n < 1 - BIAS ? 1 - BIAS : n > BIAS ? BIAS : n; }

/* Three factors span the whole range. The smallest comes last, so an earlier product rounds only if the result is 0. */
static REAL __builtin_scalbn$(REAL x, int n) {
  int last = __cgramap_normal_exponent$(n), second = __cgramap_normal_exponent$(n - last), first = __cgramap_normal_exponent$(n - last - second);
  return x * __cgramap_two_to$(first) * __cgramap_two_to$(second) * __cgramap_two_to$(last);
}

static REAL __builtin_ldexp$(REAL x, int n) { return __builtin_scalbn$(x, n); }

static REAL __builtin_scalbln$(REAL x, long n) { return __builtin_scalbn$(x, n < -3 * BIAS ? -3 * BIAS : n > 3 * BIAS ? 3 * BIAS : n); }

/* Whether a number has an exponent: it is not 0, infinite or NaN. */
static int __cgramap_is_ordinary$(REAL x) { return x != 0 & __builtin_fabs$(x) < 1 / 0.0$; }

/* An ordinary x is fraction * 2^exponent, where the fraction's size is at least 1/2 and below 1. */
struct __cgramap_parts$ { REAL fraction; int exponent; };
static struct __cgramap_parts$ __cgramap_split$(REAL x) {
  int is_subnormal = __builtin_fabs$(x) < __cgramap_two_to$(1 - BIAS);
  WORD bits = __cgramap_bits$(is_subnormal ? x * 0x1p60$ : x);
  int exponent = (int)(bits >> FRACTION_BITS & 2 * BIAS + 1) - (BIAS - 1);
  struct __cgramap_parts$ parts = {__cgramap_number$(bits - ((WORD)exponent << FRACTION_BITS)), is_subnormal ? exponent - 60 : exponent};
  return parts;
}

static REAL __builtin_frexp$(REAL x, int *exponent) {
  struct __cgramap_parts$ parts = __cgramap_split$(x);
  int is_ordinary = __cgramap_is_ordinary$(x);
  *exponent = is_ordinary ? parts.exponent : 0;
  return is_ordinary ? parts.fraction : x;
}

static int __builtin_ilogb$(REAL x) {
  int exponent = __cgramap_split$(x).exponent - 1;
  return __cgramap_is_ordinary$(x) ? exponent : __builtin_fabs$(x) > 0 ? 0x7fffffff : -0x7fffffff - 1;
}

static REAL __builtin_logb$(REAL x) {
  REAL exponent = __cgramap_split$(x).exponent - 1;
  return __cgramap_is_ordinary$(x) ? exponent : x == 0 ? -1 / 0.0$ : x * x;
}

/* Numbers of one sign lie in the order of their bits. */
static REAL __cgramap_neighbour$(REAL x, int is_above) {
  REAL next = __cgramap_number$(__cgramap_bits$(x) + (is_above == x > 0 ? 1 : -1)), least = __cgramap_number$(1);
  return x != 0 ? next : is_above ? least : -least;
}

static REAL __builtin_nextafter$(REAL x, REAL y) {
  REAL next = __cgramap_neighbour$(x, y > x);
  return y != y | x == y ? y : x != x ? x : next;
}

/* No kernel has a long double, so a double holds every y. */
static REAL __builtin_nexttoward$(REAL x, double y) {
  REAL next = __cgramap_neighbour$(x, y > x);
  return y != y | x == y ? (REAL)y : x != x ? x : next;
}
