haricot_add_tests(storage-tests
  SOURCES model_test.cpp parts_test.cpp sweep_test.cpp
  LIBRARIES haricot-storage)
