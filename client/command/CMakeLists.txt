# cli/ calls the five folders of commands. They stand on base/, and do not use each other.
add_subdirectory(base)
add_subdirectory(inspect)
add_subdirectory(mend)
add_subdirectory(operate)
add_subdirectory(transfer)
add_subdirectory(work)
add_subdirectory(cli)
