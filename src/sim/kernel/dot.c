/* cgraph has no limits of its own: a few lines such as `{…} -> {…} -> {…}` keep it busy for hours,
 * and it cannot be interrupted. So it runs in a child with a time limit, which hands back the
 * kernel as an image. */
#include "sim/kernel/dot.h"

#include "base/app/files/file.h"
#include "base/limits.h"
#include "base/text/text_file.h"
#include "sim/kernel/dot_graph.h"
#include "sim/kernel/image.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Shared between the child and its parent. */
struct answer {
    struct error error;
    size_t image_size;
    uint8_t image[MAX_NODES * sizeof(struct node) * 2];
};

static void limit_processor_time(void)
{
    sigset_t expiry;
    sigemptyset(&expiry);
    sigaddset(&expiry, SIGPROF);
    sigprocmask(SIG_UNBLOCK, &expiry, NULL);
    signal(SIGPROF, SIG_DFL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_DOT_SECONDS}, NULL);
}

static _Noreturn void answer_and_exit(const struct bytes *text, struct answer *answer)
{
    limit_processor_time();
    struct kernel kernel;
    struct bytes image = {0};
    if (dot_graph_parse((char *)text->data, text->size, &kernel, &answer->error)) {
        image_encode(&kernel, &image);
        if (image.failed || image.size > sizeof answer->image) {
            error_set(&answer->error, "out of memory");
        } else {
            memcpy(answer->image, image.data, image.size);
            answer->image_size = image.size;
        }
    }
    _exit(0);
}

static bool ask_child(const struct bytes *text, struct answer *answer, struct error *error)
{
    pid_t child = fork();
    if (child < 0)
        return fail_errno(error, "cannot start the DOT parser");
    if (child == 0)
        answer_and_exit(text, answer);
    int status = 0;
    waitpid(child, &status, 0);
    if (answer->image_size > 0)
        return true;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
        return fail(error, "the graph is too large: reading it takes more than the limit of %d s",
                    MOST_DOT_SECONDS);
    return fail(error, "%s", answer->error.text[0] ? answer->error.text : "the DOT parser crashed");
}

static bool parse(const struct bytes *text, struct kernel *kernel, struct error *error)
{
    struct answer *answer =
        mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return fail(error, "out of memory");
    bool ok = ask_child(text, answer, error) &&
              image_decode(answer->image, answer->image_size, kernel, error);
    munmap(answer, sizeof *answer);
    return ok;
}

static bool name_after_file(struct kernel *kernel, const char *path, struct error *error)
{
    const char *file = basename(path), *extension = strrchr(file, '.');
    char stem[NAME_SIZE];
    snprintf(stem, sizeof stem, "%.*s", extension ? (int)(extension - file) : NAME_SIZE, file);
    struct identifier name = identifier_for(stem);
    if (strlen(name.text) > MAX_KERNEL_NAME)
        return fail(error, "a kernel is named after its file, in at most %d letters",
                    MAX_KERNEL_NAME);
    memcpy(kernel->name, name.text, sizeof kernel->name);
    return true;
}

bool dot_read(const char *path, struct kernel *kernel, struct error *error)
{
    *kernel = (struct kernel){0};
    struct bytes text = {0};
    bool ok = file_read_text(path, LARGEST_DOT_FILE, &text, error) &&
              (((text.size > 0 || fail(error, "the file is empty")) &&
                (parse(&text, kernel, error) || fail_with_lookalikes(error, (char *)text.data)) &&
                name_after_file(kernel, path, error)) ||
               fail_in(error, "%s", path));
    bytes_free(&text);
    return ok;
}
