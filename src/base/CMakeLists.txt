add_library(base STATIC
    alloc.c bytes.c child.c error.c file.c idmap.c install.c spans.c text.c)
