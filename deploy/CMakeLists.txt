# What is installed beside the programs.
foreach(page gpucmp.1 gpucmpd.8)
  cmake_path(GET page STEM program)
  string(REGEX MATCH ".$" section ${page})
  add_custom_command(OUTPUT ${page} DEPENDS ${program} COMMAND ${program} --manual > ${page})
  list(APPEND pages ${page})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION share/man/man${section})
endforeach()
add_custom_target(manuals ALL DEPENDS ${pages})

file(GLOB builtins RELATIVE ${PROJECT_SOURCE_DIR}/kernels CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/kernels/*/job.toml ${PROJECT_SOURCE_DIR}/kernels/*.suite)
list(TRANSFORM builtins REPLACE "/job.toml$|.suite$" "")
list(JOIN builtins " " GPUCMP_BUILTINS)
configure_file(completion/gpucmp.bash gpucmp.bash @ONLY)
configure_file(completion/gpucmp.zsh gpucmp.zsh @ONLY)
foreach(program gpucmp gpucmpd)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpucmp.bash
    DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpucmp.zsh
  DESTINATION share/zsh/vendor-completions RENAME _gpucmp)

install(DIRECTORY api ci kubernetes prometheus slurm systemd DESTINATION share/gpucmp
  USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/gpucmp DESTINATION include PATTERN worker.proto EXCLUDE)
# With what the manual links to for its users.
install(DIRECTORY ../docs ../kernels ../proto DESTINATION share/doc/gpucmp
  PATTERN CMakeLists.txt EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/gpucmp)
