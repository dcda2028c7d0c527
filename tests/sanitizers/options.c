/* Linked into the sanitized probe, which goes into other people's programs. They have not linked
 * the sanitizer, may clear their environment, and leak with or without weft. */
__attribute__((visibility("default"), no_sanitize("address"))) const char *
__asan_default_options(void)
{
    return "verify_asan_link_order=0:detect_leaks=0";
}
