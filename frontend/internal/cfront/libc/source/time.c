/* Timers. No file defines the clock that they read: a pass removes its calls, with all that depends on them. */

static long __builtin_clock(void) {
  long __cgramap_clock(void);
  return __cgramap_clock();
}

static long __builtin_time(long *also) {
  long now = __builtin_clock();
  if (also) *also = now;
  return now;
}

static double __builtin_difftime(long end, long start) { return end - start; }

struct __cgramap_timespec { long tv_sec, tv_nsec; };
static int __builtin_clock_gettime(int clock, struct __cgramap_timespec *now) {
  now->tv_sec = now->tv_nsec = __builtin_clock();
  return 0;
}

struct __cgramap_timeval { long tv_sec, tv_usec; };
static int __builtin_gettimeofday(struct __cgramap_timeval *now, char *zone) {
  if (now) now->tv_sec = now->tv_usec = __builtin_clock();
  return 0;
}

static int __builtin_timespec_get(struct __cgramap_timespec *now, int base) { return base == 1 && !__builtin_clock_gettime(0, now); }

static double __builtin_omp_get_wtime(void) { return __builtin_clock(); }
