haricot_add_tests(protocol-tests
  SOURCES cron_test.cpp filter_test.cpp grammars_test.cpp request_reader_test.cpp values_test.cpp
  LIBRARIES haricot-protocol)
