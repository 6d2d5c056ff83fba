add_subdirectory(certs)
add_subdirectory(data)
add_subdirectory(farm)
add_subdirectory(init)
add_subdirectory(report)
add_subdirectory(store)
add_subdirectory(commands)

gpucmp_program(gpucmp bin gpucmp_commands CLI11::CLI11)
