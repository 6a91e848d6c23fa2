haricot_add_tests(storage-tests
  SOURCES copy_test.cpp crash_test.cpp expiry_test.cpp groups_test.cpp heap_test.cpp keys_test.cpp
    lanes_test.cpp memory_test.cpp model_test.cpp parts_test.cpp rates_test.cpp restore_test.cpp
    shares_test.cpp sweep_test.cpp text_test.cpp
  LIBRARIES haricot-storage haricot-binlog-format)
# Lets memory_test.cpp make `operator new` fail.
target_link_options(storage-tests PRIVATE LINKER:--wrap=_Znwm,--wrap=_ZnwmRKSt9nothrow_t)
