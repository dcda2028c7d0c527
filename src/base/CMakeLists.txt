add_library(base STATIC
    alloc.c bytes.c child.c digits.c error.c file.c findings.c holdings.c idmap.c install.c messages.c pool.c program.c progress.c rawio.c saved_text.c spans.c text.c)
