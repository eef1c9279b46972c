cmake_minimum_required(VERSION 3.10)
project(greetings C)
find_package(MPI REQUIRED)
enable_testing()

add_executable(client ../../../clients/mpi_client.c)
target_link_libraries(client MPI::MPI_C)

# The command line that FindMPI's manual gives.
function(add_mpi_test name ranks)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
           ${MPIEXEC_PREFLAGS} $<TARGET_FILE:client> ${MPIEXEC_POSTFLAGS} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 30 PROCESSORS ${ranks})
endfunction()

add_mpi_test(every_core ${MPIEXEC_MAX_NUMPROCS})
add_mpi_test(three_ranks 3)
set_tests_properties(three_ranks PROPERTIES PASS_REGULAR_EXPRESSION "2 of 3 sum 3")
add_mpi_test(failure 2 one-aborts 7)
set_tests_properties(failure PROPERTIES WILL_FAIL TRUE)
