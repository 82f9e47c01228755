#ifndef _CGRAMAP_MATH_H
#define _CGRAMAP_MATH_H
#define INFINITY (1.0F / 0.0F)
#define HUGE_VAL (1.0 / 0.0)
#define HUGE_VALF INFINITY
#define HUGE_VALL ((long double)HUGE_VAL)
#define NAN (-(0.0F / 0.0F)) /* the quotient has its sign set, as on x86-64 */
typedef float float_t;
typedef double double_t;
#define fpclassify(x) __cgramap_generic_fpclassify(x)
#define signbit(x) __cgramap_generic_signbit(x)
#define isnan(x) __cgramap_generic_isnan(x)
#define isinf(x) __cgramap_generic_isinf(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define isgreater(x, y) ((x) > (y))
#define isgreaterequal(x, y) ((x) >= (y))
#define isless(x, y) ((x) < (y))
#define islessequal(x, y) ((x) <= (y))
#define islessgreater(x, y) __cgramap_generic_islessgreater(x, y)
#define isunordered(x, y) __cgramap_generic_isunordered(x, y)
double nan(const char *); float nanf(const char *);
double sqrt(double); float sqrtf(float);
double fabs(double); float fabsf(float);
double exp(double); float expf(float);
double exp2(double); float exp2f(float);
double log(double); float logf(float);
double log2(double); float log2f(float);
double log10(double); float log10f(float);
double sin(double); float sinf(float);
double cos(double); float cosf(float);
double tan(double); float tanf(float);
double asin(double); float asinf(float);
double acos(double); float acosf(float);
double atan(double); float atanf(float);
double sinh(double); float sinhf(float);
double cosh(double); float coshf(float);
double tanh(double); float tanhf(float);
double floor(double); float floorf(float);
double ceil(double); float ceilf(float);
double round(double); float roundf(float);
double rint(double); float rintf(float);
double nearbyint(double); float nearbyintf(float);
long lround(double), lroundf(float), lrint(double), lrintf(float);
long long llround(double), llroundf(float), llrint(double), llrintf(float);
double trunc(double); float truncf(float);
double cbrt(double); float cbrtf(float);
double erf(double); float erff(float);
double pow(double, double); float powf(float, float);
double atan2(double, double); float atan2f(float, float);
double fmod(double, double); float fmodf(float, float);
double fmin(double, double); float fminf(float, float);
double fmax(double, double); float fmaxf(float, float);
double copysign(double, double); float copysignf(float, float);
double hypot(double, double); float hypotf(float, float);
double erfc(double), expm1(double), log1p(double), asinh(double), acosh(double), atanh(double), tgamma(double), lgamma(double), logb(double);
float erfcf(float), expm1f(float), log1pf(float), asinhf(float), acoshf(float), atanhf(float), tgammaf(float), lgammaf(float), logbf(float);
double fdim(double, double), remainder(double, double), remquo(double, double, int *), nextafter(double, double), nexttoward(double, long double);
float fdimf(float, float), remainderf(float, float), remquof(float, float, int *), nextafterf(float, float), nexttowardf(float, long double);
double fma(double, double, double), modf(double, double *), frexp(double, int *), ldexp(double, int), scalbn(double, int), scalbln(double, long);
float fmaf(float, float, float), modff(float, float *), frexpf(float, int *), ldexpf(float, int), scalbnf(float, int), scalblnf(float, long);
int ilogb(double), ilogbf(float);
#ifdef __USE_GNU
double exp10(double); float exp10f(float);
void sincos(double, double *, double *), sincosf(float, float *, float *);
#endif
#endif
