haricot_add_tests(protocol-tests
  SOURCES filter_test.cpp grammars_test.cpp request_reader_test.cpp values_test.cpp
  LIBRARIES haricot-protocol)
