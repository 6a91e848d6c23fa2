haricot_add_tests(backlog-tests
  SOURCES delivery_test.cpp history_test.cpp limit_test.cpp loss_test.cpp search_test.cpp
  LIBRARIES haricot-backup haricot-server-binlog haricot-test-cluster haricot-test-disk)
