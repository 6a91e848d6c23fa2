add_library(haricot-test-load STATIC auditor.cpp check_jobs.cpp check_service.cpp client.cpp
  history.cpp job_model.cpp job_order.cpp load.cpp lone_server.cpp sharing_clients.cpp soloist.cpp)
target_link_libraries(haricot-test-load PUBLIC haricot-engine)
haricot_add_tests(checker-tests SOURCES checker_test.cpp LIBRARIES haricot-test-load)
