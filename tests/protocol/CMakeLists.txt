haricot_add_tests(protocol-tests
  SOURCES request_reader_test.cpp values_test.cpp
  LIBRARIES haricot-protocol)
