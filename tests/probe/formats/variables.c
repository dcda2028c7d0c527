/* Each rank uses a fixed variable and one with records, in each of PnetCDF's ways. */
#include <mpi.h>
#include <pnetcdf.h>

enum {
    COLUMNS = 60,
};

int main(void)
{
    static double values[8 * COLUMNS];
    int rank, ranks, file, grid, series, request, dimensions[3], failures = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    failures |= ncmpi_create(MPI_COMM_WORLD, "shared.nc", NC_CLOBBER, MPI_INFO_NULL, &file);
    ncmpi_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]);
    ncmpi_def_dim(file, "rank", ranks, &dimensions[1]);
    ncmpi_def_dim(file, "x", COLUMNS, &dimensions[2]);
    ncmpi_def_var(file, "grid", NC_FLOAT, 2, dimensions + 1, &grid);
    failures |= ncmpi_enddef(file) | ncmpi_redef(file);
    ncmpi_def_var(file, "series", NC_SHORT, 3, dimensions, &series);
    failures |= ncmpi_enddef(file);

    MPI_Offset start[] = {0, rank, 0}, count[] = {1, 1, COLUMNS}, half[] = {1, COLUMNS / 2};
    for (start[0] = 0; start[0] < 4; start[0]++)
        failures |= ncmpi_put_vara_double_all(file, series, start, count, values);
    failures |= ncmpi_iput_vara_double(file, grid, start + 1, count + 1, values, &request);
    failures |= ncmpi_wait_all(file, 1, &request, NULL) | ncmpi_sync(file);
    for (int i = 0; i < 3; i++)
        failures |=
            ncmpi_get_vars_double_all(file, grid, start + 1, half, (MPI_Offset[]){1, 2}, values);
    failures |= ncmpi_inq_varid(file, "series", &series);
    failures |= ncmpi_get_var_double_all(file, series, values);

    failures |= ncmpi_begin_indep_data(file);
    failures |= ncmpi_put_var1(file, grid, start + 1, values, 1, MPI_DOUBLE);
    MPI_Offset *starts[] = {start + 1, (MPI_Offset[]){rank, 40}};
    MPI_Offset *counts[] = {(MPI_Offset[]){1, 5}, (MPI_Offset[]){1, 6}};
    failures |= ncmpi_get_varn_double(file, grid, 2, starts, counts, values);
    failures |= ncmpi_close(file);
    MPI_Finalize();
    return failures != 0;
}
