#ifndef _CGRAMAP_FEATURES_H
#define _CGRAMAP_FEATURES_H
#define __GNUC_PREREQ(major, minor) (__GNUC__ > (major) || (__GNUC__ == (major) && __GNUC_MINOR__ >= (minor)))
#define __GLIBC_PREREQ(major, minor) (__GLIBC__ > (major) || (__GLIBC__ == (major) && __GLIBC_MINOR__ >= (minor)))
#define __always_inline __inline
#define __P(parameters) parameters
#define __THROW
#endif
