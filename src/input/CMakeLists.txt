add_library(input STATIC files.c input.c)
target_link_libraries(input PUBLIC darshan waveform replay_json)
