haricot_add_tests(backup-tests
  SOURCES backup_test.cpp cluster_test.cpp file_test.cpp http_test.cpp load_test.cpp pause_test.cpp
    restore_test.cpp
  LIBRARIES haricot-backup haricot-server-binlog haricot-test-cluster haricot-test-disk)
target_compile_definitions(backup-tests
  PRIVATE BACKUP_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
