haricot_add_tests(storage-tests
  SOURCES copy_test.cpp model_test.cpp parts_test.cpp sweep_test.cpp text_test.cpp
  LIBRARIES haricot-storage haricot-binlog-format)
