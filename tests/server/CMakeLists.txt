haricot_add_tests(server-tests
  SOURCES classic_test.cpp extensions_test.cpp gate_test.cpp history_test.cpp marks_test.cpp
    memory_test.cpp repair_test.cpp reports_test.cpp rights_test.cpp schedule_test.cpp
    search_test.cpp session_test.cpp stall_test.cpp terms_test.cpp
  LIBRARIES haricot-engine)
target_compile_definitions(server-tests PRIVATE HARICOT_VERSION="${PROJECT_VERSION}")
