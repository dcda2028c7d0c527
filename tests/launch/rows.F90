! Each rank writes 10 integers three times: alone, together, and without blocking.
program rows
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_File) :: file
  type(MPI_Request) :: request
#else
  use mpi
  implicit none
  integer :: file, request
#endif
  integer :: rank, error, row(10)
  integer(MPI_OFFSET_KIND) :: offset

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  row = rank
  offset = 120 * rank
  call MPI_File_open(MPI_COMM_WORLD, "rows", MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
  call MPI_File_write_at(file, offset, row, 10, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  call MPI_File_write_at_all(file, offset + 40, row, 10, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  call MPI_File_iwrite_at(file, offset + 80, row, 10, MPI_INTEGER, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
  call MPI_Finalize(error)
end program
