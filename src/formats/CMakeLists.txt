add_folders(formats . aie_elf data loom npy xclbin)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
target_link_libraries(formats PUBLIC sim PRIVATE PkgConfig::XXHASH PkgConfig::YAJL)

# Apart from the rest, which the software device links, because it needs more libraries.
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
add_folders(darshan darshan)
target_link_libraries(darshan PUBLIC storage PRIVATE ZLIB::ZLIB BZip2::BZip2)
# It inflates about three times as fast as zlib.
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
target_link_libraries(darshan PRIVATE PkgConfig::ISAL)

add_folders(graph graph)
pkg_check_modules(CGRAPH REQUIRED IMPORTED_TARGET libcgraph)
target_link_libraries(graph PUBLIC formats PRIVATE PkgConfig::CGRAPH PkgConfig::YAJL)

add_folders(perfetto perfetto)
target_link_libraries(perfetto PUBLIC timeline formats)

add_folders(waveform waveform)
target_link_libraries(waveform PUBLIC formats PRIVATE ZLIB::ZLIB)

add_folders(replay_json xrt)
target_link_libraries(replay_json PUBLIC accel formats PRIVATE PkgConfig::YAJL)

add_folders(dftracer dftracer)
target_link_libraries(dftracer PUBLIC storage PRIVATE PkgConfig::YAJL ZLIB::ZLIB)
