# The Debian package, which `make package` builds.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The weft project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "flight recorder for accelerated programs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Records a program's file I/O, MPI-IO, DAOS and XRT calls; explains, compares
and replays the recording; and simulates dataflow fabrics cycle by cycle.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gtkwave, libxrt2 | libxrt1")
include(CPack)
