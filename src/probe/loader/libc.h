/* LD_PRELOAD also reaches programs that are linked with musl, whose loader refuses to start them if
 * the probe needs a symbol that it lacks. So glibc's own symbols are weak in every file of the
 * probe, which the build begins with this one, and under any other libc the probe withdraws. */
#pragma once

#include <stdbool.h>

__asm__(".weak _IO_file_close\n"
        ".weak _IO_file_jumps\n"
        ".weak _IO_file_read\n"
        ".weak _IO_file_seek\n"
        ".weak _IO_file_write\n"
        ".weak _IO_wfile_jumps\n"
        ".weak dlvsym\n"
        ".weak fcloseall\n"
        ".weak on_exit\n");

bool libc_is_glibc(void);
