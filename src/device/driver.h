/* The device file. These behave like the system calls of the same names, errno included. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

int driver_open(int flags);
/* Whether the descriptor came from driver_open. Leaves errno alone, and takes no lock. */
bool driver_owns(int descriptor);
int driver_ioctl(unsigned long request, void *argument);
void *driver_mmap(void *address, size_t size, int protection, int flags, off_t offset);
