package main

// A build with cgo, which go install makes by default, starts its threads through the C library.
// That maps 8 MiB of stack and 64 MiB of heap for each, and a few threads then use up a ulimit -v
// or -d. Go needs next to none of either. This is C because it must run before Go's first thread.

/*
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>

__attribute__((constructor)) static void keep_threads_small(void) {
#ifdef __GLIBC__
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	pthread_setattr_default_np(&attributes);
	mallopt(M_ARENA_MAX, 1);
#endif
}
*/
import "C"
