/* SPDX-License-Identifier: GPL-2.0 */
/* The part of ASan's allocator interface that the tests use. GCC ships no header for it. */
#ifndef LOCKMOD_TEST_ALLOCATOR_H
#define LOCKMOD_TEST_ALLOCATOR_H

#include <stddef.h>

size_t __sanitizer_get_allocated_size(const void *memory);
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const void *memory, size_t size),
					      void (*on_free)(const void *memory));

#endif
