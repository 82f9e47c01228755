#ifndef _CGRAMAP_SYS_TIME_H
#define _CGRAMAP_SYS_TIME_H
#include <time.h>
struct timeval { time_t tv_sec; long tv_usec; };
struct timezone { int tz_minuteswest, tz_dsttime; };
int gettimeofday(struct timeval *, void *);
#define timersub(a, b, difference) do { \
    long __microseconds = (a)->tv_usec - (b)->tv_usec, __borrow = __microseconds < 0; \
    (difference)->tv_sec = (a)->tv_sec - (b)->tv_sec - __borrow, (difference)->tv_usec = __microseconds + 1000000 * __borrow; \
  } while (0)
#endif
