# add_folders(NAME FOLDER...) makes a static library of the C files in those folders.
#
# A library whose name ends in _safe may run inside the recorded program: it never exits or prints.
# The probe links no other, so a call from it to any other code is a link error.
function(add_folders name)
    list(TRANSFORM ARGN APPEND /*.c)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    add_library(${name} STATIC ${sources})
endfunction()
