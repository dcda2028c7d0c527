/* The variants of MPI-IO's operations: 1 + the position of each one's counter in its module. A
 * kind of write follows the same kind of read. */
#pragma once

enum mpiio_call {
    MPIIO_INDEP_OPENS = 1,
    MPIIO_COLL_OPENS,
    MPIIO_INDEP_READS,
    MPIIO_INDEP_WRITES,
    MPIIO_COLL_READS,
    MPIIO_COLL_WRITES,
    MPIIO_SPLIT_READS,
    MPIIO_SPLIT_WRITES,
    MPIIO_NB_READS,
    MPIIO_NB_WRITES,
    MPIIO_SYNCS,
    MPIIO_HINTS,
    MPIIO_VIEWS,
};
