add_folders(input .)
target_link_libraries(input PUBLIC darshan dftracer waveform replay_json)
