# With WEFT_FUZZ this is libFuzzer's program. Without, it only runs the inputs that it is given.
add_executable(fuzzer forms.c targets.c)
target_link_libraries(fuzzer PRIVATE cli)
if(WEFT_FUZZ)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
    target_sources(fuzzer PRIVATE replay.c)
endif()
