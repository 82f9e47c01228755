#ifndef _CGRAMAP_STRING_H
#define _CGRAMAP_STRING_H
#include <stddef.h>
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t);
size_t strlen(const char *), strnlen(const char *, size_t), strspn(const char *, const char *), strcspn(const char *, const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t), *strcat(char *, const char *), *strncat(char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *), *strpbrk(const char *, const char *);
void *memchr(const void *, int, size_t);
int strcoll(const char *, const char *);
char *stpcpy(char *, const char *), *strtok_r(char *, const char *, char **), *strtok(char *, const char *), *strdup(const char *);
#ifdef __USE_MISC
#include <strings.h>
#endif
#endif
