/* LD_PRELOAD also reaches programs that are linked with musl, whose loader refuses to start them if
 * the probe needs a symbol that it lacks. So glibc's own symbols are weak in every file of the
 * probe, which the build begins with this one, and under any other libc the probe withdraws. */
#pragma once

#include <stdbool.h>

#pragma weak _IO_file_close
#pragma weak _IO_file_jumps
#pragma weak _IO_file_read
#pragma weak _IO_file_seek
#pragma weak _IO_file_write
#pragma weak _IO_wfile_jumps
#pragma weak __libc_single_threaded
#pragma weak dlvsym
#pragma weak fcloseall
#pragma weak on_exit

bool libc_is_glibc(void);
