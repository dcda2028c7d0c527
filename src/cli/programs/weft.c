#include "base/app/alloc.h"
#include "base/app/progress.h"
#include "base/app/terminal.h"
#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    progress_enable();
    bool is_terminal = isatty(STDOUT_FILENO);
    if (is_terminal)
        require_memory((stdout = terminal_safe_stream(STDOUT_FILENO)));
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the results: %s", strerror(errno));
        status = EXIT_NOT_DONE;
    }
    if (is_terminal)
        fclose(stdout); /* the filter may still hold a part of a character */
    return status;
}
