add_folders(input .)
target_link_libraries(input PUBLIC darshan waveform replay_json)
