// Stands in for libcuda.so.1. The runtime's stand-in loads it when it makes a context.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int cuCtxGetCurrent(void** context) {
  static int the_context = 0;
  *context = &the_context;
  return 0;
}
