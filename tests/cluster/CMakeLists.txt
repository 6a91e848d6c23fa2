add_subdirectory(model)
add_subdirectory(load)
add_subdirectory(faults)
add_subdirectory(scripted)
