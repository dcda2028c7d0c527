add_library(base STATIC
    alloc.c bytes.c child.c error.c file.c idmap.c install.c messages.c progress.c rawio.c spans.c text.c)
