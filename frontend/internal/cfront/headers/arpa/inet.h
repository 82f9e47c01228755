#ifndef _CGRAMAP_ARPA_INET_H
#define _CGRAMAP_ARPA_INET_H
#include <netinet/in.h>
#endif
