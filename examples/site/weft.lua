-- An Lmod module that records every job. Set the prefix, and put it on MODULEPATH.
local prefix = "/opt/weft"

whatis("Records the I/O of MPI jobs; WEFT_DISABLE=1 turns that off")
prepend_path("PATH", pathJoin(prefix, "bin"))
append_path("LD_PRELOAD", pathJoin(prefix, "lib/weft/libweft-probe.so"))
setenv("WEFT_CONFIG", pathJoin(prefix, "etc/weft.conf"))
