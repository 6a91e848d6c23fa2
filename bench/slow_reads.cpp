// Preloaded into a server, this makes every read of a file take 50 ms longer, on any thread.
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
extern "C" ssize_t pread(int descriptor, void* buffer, size_t size, off_t offset) {
  ::usleep(50'000);
  return ::syscall(SYS_pread64, descriptor, buffer, size, offset);
}
