add_library(base STATIC
    alloc.c bytes.c child.c digits.c error.c file.c idmap.c install.c messages.c pool.c program.c progress.c rawio.c spans.c text.c)
