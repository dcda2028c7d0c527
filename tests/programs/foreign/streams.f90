! Copies "in" to "out" and to standard output, by lines.
program streams
    character(9) :: line
    open (10, file="in", action="read")
    open (11, file="out", action="write")
    do
        read (10, "(A)", end=1) line
        write (11, "(A)") line
        write (*, "(A)") line
    end do
1   continue
end program
