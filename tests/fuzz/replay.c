/* usage: fuzzer INPUT...   Stands in for libFuzzer, and says which input it is at. */
#include "forms.h"

#include "base/app/files/file.h"

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        struct bytes input = {0};
        struct error error;
        fprintf(stderr, "running %s\n", argv[i]);
        if (!file_read(argv[i], SIZE_MAX, &input, &error))
            return 2;
        LLVMFuzzerTestOneInput(input.data, input.size);
        bytes_free(&input);
    }
    return 0;
}
