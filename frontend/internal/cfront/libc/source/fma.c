/* fma, which rounds once. A sum that is rounded to odd can be rounded again to fewer digits without harm
   (Boldo and Melquiond, "Emulation of a FMA and correctly rounded sums", 2008). */

/* What the rounded sum of x and y has lost. */
static double __cgramap_sum_error(double x, double y) {
  double sum = x + y, from_y = sum - x;
  return (x - (sum - from_y)) + (y - from_y);
}

static double __cgramap_odd_sum(double x, double y) {
  double sum = x + y, error = __cgramap_sum_error(x, y);
  unsigned long bits = __cgramap_bits(sum), is_inexact = __builtin_fabs(error) > 0;
  return __cgramap_number(bits - (is_inexact & (error < 0 != sum < 0)) | is_inexact);
}

/* A double holds the product of two floats. */
static float __builtin_fmaf(float x, float y, float z) { return __cgramap_odd_sum((double)x * y, z); }

/* What the rounded product of two fractions has lost. Each is split in halves, whose products are exact. */
static double __cgramap_product_error(double x, double y) {
  double x_high = x + 0x1.8p26 - 0x1.8p26, y_high = y + 0x1.8p26 - 0x1.8p26, x_low = x - x_high, y_low = y - y_high;
  return x_high * y_high - x * y + x_high * y_low + x_low * y_high + x_low * y_low;
}

/* The terms are scaled so that the product is near 1. A z that is far below it counts only by its sign.
   A subnormal result is rounded again as it is scaled back, and if that meets a tie, what the first rounding lost decides. */
static double __builtin_fma(double x, double y, double z) {
  if (!__cgramap_is_ordinary(x) | !__cgramap_is_ordinary(y) | z == 0) return z == 0 & x != 0 & y != 0 ? x * y : x * y + z;
  struct __cgramap_parts a = __cgramap_split(x), b = __cgramap_split(y), c = __cgramap_split(z);
  int scale = a.exponent + b.exponent, lead = c.exponent - scale;
  if (!__cgramap_is_ordinary(z) | lead > 60) return z;
  double product = a.fraction * b.fraction, addend = c.fraction * __cgramap_two_to(lead < -120 ? -120 : lead), high = product + addend;
  double low = __cgramap_odd_sum(__cgramap_sum_error(product, addend), __cgramap_product_error(a.fraction, b.fraction));
  double sum = high + low, lost = __cgramap_sum_error(high, low);
  int tie_exponent = -1075 - scale;
  if (tie_exponent > -200 & tie_exponent < 200 & lost != 0) {
    double tie = __cgramap_two_to(tie_exponent), units = __builtin_fabs(sum) / (2 * tie);
    if (units < 0x1p52 & __builtin_fabs(units + 0x1p52 - 0x1p52 - units) == 0.5) sum = __builtin_copysign(sum + __builtin_copysign(tie, lost), sum);
  }
  return __builtin_scalbn(sum, scale);
}
