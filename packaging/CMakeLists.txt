# What `cmake --install` puts beside the programs. The .deb is made from the same list.

# The options in the manual pages come from --help, so that the two cannot disagree.
function(add_manual program section)
  set(page ${program}.${section})
  set(render ${CMAKE_CURRENT_SOURCE_DIR}/man/render.sh)
  set(template ${CMAKE_CURRENT_SOURCE_DIR}/man/${page}.in)
  add_custom_command(OUTPUT ${page}.in
    COMMAND ${render} $<TARGET_FILE:${program}> ${template} ${page}.in
    DEPENDS ${program} ${render} ${template} man/help-to-roff.awk
    VERBATIM)
  add_custom_target(${program}-manual ALL DEPENDS ${page}.in)
endfunction()
add_manual(haricot 1)
add_manual(haricotd 8)

foreach(program haricot haricotd)
  install(FILES completion.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
install(PROGRAMS systemd/haricot-handover.sh RENAME haricot-handover TYPE SBIN)
install(FILES systemd/haricot.socket DESTINATION lib/systemd/system)
install(FILES systemd/sysusers.conf RENAME haricot.conf DESTINATION lib/sysusers.d)
install(FILES systemd/worker.env DESTINATION ${CMAKE_INSTALL_DATADIR}/haricot)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/haricot)

configure_file(install.cmake.in install.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install.cmake)
