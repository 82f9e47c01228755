/* string.h. No array is longer than an int can count, so the loops count in int, which every machine has.
   A comparison gives the difference of the first bytes that differ, as glibc's do. */

static int __cgramap_most(unsigned long n) { return n > 0x7fffffff ? 0x7fffffff : n; }

static int __builtin_memcmp(const unsigned char *a, const unsigned char *b, unsigned long n) {
  int difference = 0;
  for (int i = 0, end = __cgramap_most(n); i < end; i++)
    if ((difference = a[i] - b[i])) break;
  return difference;
}

static unsigned char *__builtin_memchr(unsigned char *s, int c, unsigned long n) {
  int i = 0, end = __cgramap_most(n);
  for (; i < end; i++)
    if (s[i] == (unsigned char)c) break;
  return i < end ? s + i : 0;
}

static unsigned long __builtin_strlen(const char *s) {
  unsigned i = 0;
  while (s[i]) i++;
  return i;
}

static unsigned long __builtin_strnlen(const char *s, unsigned long n) {
  int i = 0;
  for (int end = __cgramap_most(n); i < end; i++)
    if (!s[i]) break;
  return (unsigned)i;
}

static int __builtin_strcmp(const unsigned char *a, const unsigned char *b) {
  int difference;
  for (int i = 0;; i++)
    if ((difference = a[i] - b[i]) || !a[i]) break;
  return difference;
}

static int __builtin_strncmp(const unsigned char *a, const unsigned char *b, unsigned long n) {
  int difference = 0;
  for (int i = 0, end = __cgramap_most(n); i < end; i++)
    if ((difference = a[i] - b[i]) || !a[i]) break;
  return difference;
}

static char *__builtin_strcpy(char *to, const char *from) {
  for (int i = 0;; i++) {
    char c = from[i];
    to[i] = c;
    if (!c) break;
  }
  return to;
}

static char *__builtin_strncpy(char *to, const char *from, unsigned long n) {
  char c = 1;
  for (int i = 0, end = __cgramap_most(n); i < end; i++) {
    if (c) c = from[i];
    to[i] = c;
  }
  return to;
}

static char *__builtin_strcat(char *to, const char *from) {
  __builtin_strcpy(to + __builtin_strlen(to), from);
  return to;
}

static char *__builtin_strncat(char *to, const char *from, unsigned long n) {
  int start = __builtin_strlen(to), i = 0;
  for (int end = __cgramap_most(n); i < end; i++) {
    if (!from[i]) break;
    to[start + i] = from[i];
  }
  to[start + i] = 0;
  return to;
}

/* The index of the first c, or else of the terminating zero. */
static int __cgramap_find(const char *s, char c) {
  int i = 0;
  while (s[i] != c && s[i]) i++;
  return i;
}

static char *__builtin_strchr(char *s, int c) {
  int i = __cgramap_find(s, c);
  return s[i] == (char)c ? s + i : 0;
}

static char *__builtin_strrchr(char *s, int c) {
  int last = -1;
  for (int i = 0;; i++) {
    if (s[i] == (char)c) last = i;
    if (!s[i]) break;
  }
  return last < 0 ? 0 : s + last;
}

static char *__builtin_strstr(char *s, const char *part) {
  int start = 0, matched;
  for (;; start++) {
    for (matched = 0; part[matched] && s[start + matched] == part[matched];) matched++;
    if (!part[matched] || !s[start + matched]) break;
  }
  return part[matched] ? 0 : s + start;
}

static unsigned long __builtin_strspn(const char *s, const char *set) {
  unsigned i = 0;
  while (set[__cgramap_find(set, s[i])]) i++;
  return i;
}

static unsigned long __builtin_strcspn(const char *s, const char *set) {
  unsigned i = 0;
  while (set[__cgramap_find(set, s[i])] != s[i]) i++;
  return i;
}

static char *__builtin_strpbrk(char *s, const char *set) {
  int i = __builtin_strcspn(s, set);
  return s[i] ? s + i : 0;
}

static char *__builtin_stpcpy(char *to, const char *from) {
  __builtin_strcpy(to, from);
  return to + __builtin_strlen(to);
}

static int __builtin_strcoll(const unsigned char *a, const unsigned char *b) { return __builtin_strcmp(a, b); }

static int __builtin_strncasecmp(const unsigned char *a, const unsigned char *b, unsigned long n) {
  int difference = 0;
  for (int i = 0, end = __cgramap_most(n); i < end; i++)
    if ((difference = __builtin_tolower(a[i]) - __builtin_tolower(b[i])) || !a[i]) break;
  return difference;
}

static int __builtin_strcasecmp(const unsigned char *a, const unsigned char *b) { return __builtin_strncasecmp(a, b, -1); }

static int __builtin_bcmp(const unsigned char *a, const unsigned char *b, unsigned long n) { return __builtin_memcmp(a, b, n); }

static void __builtin_bzero(void *s, unsigned long n) { __builtin_memset(s, 0, n); }

static void __builtin_bcopy(const void *from, void *to, unsigned long n) { __builtin_memmove(to, from, n); }

static char *__builtin_strtok_r(char *s, const char *separators, char **rest) {
  if (!s) s = *rest;
  s += __builtin_strspn(s, separators);
  int length = __builtin_strcspn(s, separators);
  *rest = s + length + (s[length] != 0);
  if (s[length]) s[length] = 0;
  return length ? s : 0;
}
