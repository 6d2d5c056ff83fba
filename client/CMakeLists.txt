add_subdirectory(certs)
add_subdirectory(farm)
add_subdirectory(report)
add_subdirectory(commands)

gpucmp_program(gpucmp bin gpucmp_commands CLI11::CLI11)
