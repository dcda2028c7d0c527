/* A library that the loader starts before all others. Some, such as libnuma, open files in their
 * constructors, and the sanitized probe would crash in that if the sanitizer had not started. */
void __asan_init(void);

__attribute__((constructor)) static void start_sanitizer(void)
{
    __asan_init();
}
