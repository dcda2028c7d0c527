#include "base/progress.h"
#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    progress_enable();
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the results: %s", strerror(errno));
    return EXIT_NOT_DONE;
}
