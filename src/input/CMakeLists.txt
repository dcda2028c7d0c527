add_library(input STATIC anonymize.c commands.c files.c input.c)
target_link_libraries(input PUBLIC darshan waveform replay_json)
