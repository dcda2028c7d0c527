#pragma once

/* Visits each name in a folder, whose descriptor it gives too. As safe as base/os/rawio.h. */
void folder_each(const char *path, void (*visit)(int folder, const char *name, void *context),
                 void *context);

/* closefrom, which glibc has only since 2.34. */
void close_from(int first);
