#ifndef _CGRAMAP_ERRNO_H
#define _CGRAMAP_ERRNO_H
#define errno (*__builtin_##errno_location()) /* pasted, so that only a file which uses it gets its definition */
#endif
