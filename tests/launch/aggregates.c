/* usage: mpiexec -n 4 aggregates [session]
 * Each rank gives 1 MiB in turns of 4 KiB, and two of them write it all. */
#include <mpi.h>

enum {
    TURN = 4096,
    TURNS = 256,
};

static void write_together(MPI_Comm ranks)
{
    static char data[TURN * TURNS];
    int rank, size;
    MPI_File file;
    MPI_Info hints;
    MPI_Datatype turns;
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &size);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_nodes", "2");
    MPI_Info_set(hints, "cb_config_list", "*:*");
    MPI_Info_set(hints, "misspelt", "yes");
    MPI_File_open(ranks, "together", MPI_MODE_CREATE | MPI_MODE_WRONLY, hints, &file);
    MPI_Type_vector(TURNS, TURN, TURN * size, MPI_BYTE, &turns);
    MPI_Type_commit(&turns);
    MPI_File_set_view(file, (MPI_Offset)rank * TURN, MPI_BYTE, turns, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&turns);
    MPI_Info_free(&hints);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        MPI_Init(&argc, &argv);
        write_together(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
#ifdef MPI_SESSION_NULL
    MPI_Session session;
    MPI_Group group;
    MPI_Comm ranks;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &ranks);
    write_together(ranks);
    MPI_Comm_free(&ranks);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&session);
#else
    return 2;
#endif
}
