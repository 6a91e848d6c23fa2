haricot_add_tests(http-tests
  SOURCES api_test.cpp cluster_test.cpp sequence_test.cpp triage_test.cpp
  LIBRARIES haricot-http Boost::json)
