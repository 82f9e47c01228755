#ifndef _CGRAMAP_TIME_H
#define _CGRAMAP_TIME_H
#include <stddef.h>
#define CLOCKS_PER_SEC 1000000L
typedef long time_t, clock_t;
struct timespec { time_t tv_sec; long tv_nsec; };
time_t time(time_t *);
clock_t clock(void);
double difftime(time_t, time_t);
typedef int clockid_t;
int clock_gettime(clockid_t, struct timespec *);
int timespec_get(struct timespec *, int);
#endif
