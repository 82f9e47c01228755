#ifndef _CGRAMAP_MATH_H
#define _CGRAMAP_MATH_H
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define INFINITY (1.0F / 0.0F)
#define HUGE_VAL (1.0 / 0.0)
#define HUGE_VALF INFINITY
#define HUGE_VALL ((long double)HUGE_VAL)
#define NAN (-(0.0F / 0.0F)) /* the quotient has its sign set, as on x86-64 */
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling (MATH_ERRNO | MATH_ERREXCEPT)
typedef float float_t;
typedef double double_t;
#define fpclassify(x) __cgramap_generic_fpclassify(x)
#define signbit(x) __cgramap_generic_signbit(x)
#define isnan(x) __cgramap_generic_isnan(x)
#define isinf(x) __cgramap_generic_isinf(x)
#define isfinite(x) (__cgramap_generic_fabs(x) < HUGE_VAL)
#define isnormal(x) (fpclassify(x) == FP_NORMAL)
#define isgreater(x, y) ((x) > (y))
#define isgreaterequal(x, y) ((x) >= (y))
#define isless(x, y) ((x) < (y))
#define islessequal(x, y) ((x) <= (y))
#define islessgreater(x, y) __cgramap_generic_islessgreater(x, y)
#define isunordered(x, y) __cgramap_generic_isunordered(x, y)
int __cgramap_generic_fpclassify(double), __cgramap_generic_signbit(double), __cgramap_generic_isnan(double), __cgramap_generic_isinf(double);
int __cgramap_generic_islessgreater(double, double), __cgramap_generic_isunordered(double, double);
double __cgramap_generic_fabs(double);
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
#endif
