pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)

add_folders(stacks read)
# Only the demangler is taken from C++'s runtime, which every command would otherwise have to load.
target_link_libraries(stacks PUBLIC launch PRIVATE PkgConfig::LIBDW supc++)
