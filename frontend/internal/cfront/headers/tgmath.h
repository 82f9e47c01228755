/* Each function works in float if all its operands are floats, and else in double. The casts tell the parser that type too. */
#ifndef _CGRAMAP_TGMATH_H
#define _CGRAMAP_TGMATH_H
#include <math.h>
#define __cgramap_real(x) _Generic((x), float: 0.0F, default: 0.0)
#define __cgramap_unary(name, x) ((__typeof__(__cgramap_real(x)))name(x))
#define __cgramap_binary(name, x, y) ((__typeof__(__cgramap_real(x) + __cgramap_real(y)))name(x, y))
double __cgramap_generic_sqrt(double);
#define sqrt(x) __cgramap_unary(__cgramap_generic_sqrt, x)
#define fabs(x) __cgramap_unary(__cgramap_generic_fabs, x)
double __cgramap_generic_exp(double);
#define exp(x) __cgramap_unary(__cgramap_generic_exp, x)
double __cgramap_generic_exp2(double);
#define exp2(x) __cgramap_unary(__cgramap_generic_exp2, x)
double __cgramap_generic_log(double);
#define log(x) __cgramap_unary(__cgramap_generic_log, x)
double __cgramap_generic_log2(double);
#define log2(x) __cgramap_unary(__cgramap_generic_log2, x)
double __cgramap_generic_log10(double);
#define log10(x) __cgramap_unary(__cgramap_generic_log10, x)
double __cgramap_generic_sin(double);
#define sin(x) __cgramap_unary(__cgramap_generic_sin, x)
double __cgramap_generic_cos(double);
#define cos(x) __cgramap_unary(__cgramap_generic_cos, x)
double __cgramap_generic_tan(double);
#define tan(x) __cgramap_unary(__cgramap_generic_tan, x)
double __cgramap_generic_asin(double);
#define asin(x) __cgramap_unary(__cgramap_generic_asin, x)
double __cgramap_generic_acos(double);
#define acos(x) __cgramap_unary(__cgramap_generic_acos, x)
double __cgramap_generic_atan(double);
#define atan(x) __cgramap_unary(__cgramap_generic_atan, x)
double __cgramap_generic_sinh(double);
#define sinh(x) __cgramap_unary(__cgramap_generic_sinh, x)
double __cgramap_generic_cosh(double);
#define cosh(x) __cgramap_unary(__cgramap_generic_cosh, x)
double __cgramap_generic_tanh(double);
#define tanh(x) __cgramap_unary(__cgramap_generic_tanh, x)
double __cgramap_generic_floor(double);
#define floor(x) __cgramap_unary(__cgramap_generic_floor, x)
double __cgramap_generic_ceil(double);
#define ceil(x) __cgramap_unary(__cgramap_generic_ceil, x)
double __cgramap_generic_round(double);
#define round(x) __cgramap_unary(__cgramap_generic_round, x)
double __cgramap_generic_rint(double);
#define rint(x) __cgramap_unary(__cgramap_generic_rint, x)
double __cgramap_generic_nearbyint(double);
#define nearbyint(x) __cgramap_unary(__cgramap_generic_nearbyint, x)
double __cgramap_generic_trunc(double);
#define trunc(x) __cgramap_unary(__cgramap_generic_trunc, x)
double __cgramap_generic_cbrt(double);
#define cbrt(x) __cgramap_unary(__cgramap_generic_cbrt, x)
double __cgramap_generic_pow(double, double);
#define pow(x, y) __cgramap_binary(__cgramap_generic_pow, x, y)
double __cgramap_generic_atan2(double, double);
#define atan2(x, y) __cgramap_binary(__cgramap_generic_atan2, x, y)
double __cgramap_generic_fmod(double, double);
#define fmod(x, y) __cgramap_binary(__cgramap_generic_fmod, x, y)
double __cgramap_generic_fmin(double, double);
#define fmin(x, y) __cgramap_binary(__cgramap_generic_fmin, x, y)
double __cgramap_generic_fmax(double, double);
#define fmax(x, y) __cgramap_binary(__cgramap_generic_fmax, x, y)
double __cgramap_generic_copysign(double, double);
#define copysign(x, y) __cgramap_binary(__cgramap_generic_copysign, x, y)
double __cgramap_generic_hypot(double, double);
#define hypot(x, y) __cgramap_binary(__cgramap_generic_hypot, x, y)
/* These are written in C, once for each type. */
#define __cgramap_pick(real, name, ...) _Generic(real, float: __builtin_##name##f(__VA_ARGS__), default: __builtin_##name(__VA_ARGS__))
#define erf(x) __cgramap_pick(__cgramap_real(x), erf, x)
#define erfc(x) __cgramap_pick(__cgramap_real(x), erfc, x)
#define expm1(x) __cgramap_pick(__cgramap_real(x), expm1, x)
#define log1p(x) __cgramap_pick(__cgramap_real(x), log1p, x)
#define asinh(x) __cgramap_pick(__cgramap_real(x), asinh, x)
#define acosh(x) __cgramap_pick(__cgramap_real(x), acosh, x)
#define atanh(x) __cgramap_pick(__cgramap_real(x), atanh, x)
#define tgamma(x) __cgramap_pick(__cgramap_real(x), tgamma, x)
#define lgamma(x) __cgramap_pick(__cgramap_real(x), lgamma, x)
#define logb(x) __cgramap_pick(__cgramap_real(x), logb, x)
#define frexp(x, y) __cgramap_pick(__cgramap_real(x), frexp, x, y)
#define ldexp(x, y) __cgramap_pick(__cgramap_real(x), ldexp, x, y)
#define scalbn(x, y) __cgramap_pick(__cgramap_real(x), scalbn, x, y)
#define scalbln(x, y) __cgramap_pick(__cgramap_real(x), scalbln, x, y)
#define nexttoward(x, y) __cgramap_pick(__cgramap_real(x), nexttoward, x, y)
#define fdim(x, y) __cgramap_pick(__cgramap_real(x) + __cgramap_real(y), fdim, x, y)
#define remainder(x, y) __cgramap_pick(__cgramap_real(x) + __cgramap_real(y), remainder, x, y)
#define nextafter(x, y) __cgramap_pick(__cgramap_real(x) + __cgramap_real(y), nextafter, x, y)
#define remquo(x, y, bits) __cgramap_pick(__cgramap_real(x) + __cgramap_real(y), remquo, x, y, bits)
#define fma(x, y, z) __cgramap_pick(__cgramap_real(x) + __cgramap_real(y) + __cgramap_real(z), fma, x, y, z)
/* ilogb, lround, llround, lrint and llrint need no macro: a double holds every float. */
#endif
