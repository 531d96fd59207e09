#include "protocol/orders.h"

#include "protocol/codec.h"

namespace peakgate {

void Map(Codec& codec, WorkloadOrder& message) {
  codec.Type(WorkloadOrder::kType);
  codec.Field("kind", message.kind);
  codec.Field("workload", message.workload);
  codec.Field("slice", message.slice);
  codec.Field("duration", message.duration);
  codec.Field("profile", message.profile);
}

void Map(Codec& codec, WorkloadReport& message) {
  codec.Type(WorkloadReport::kType);
  codec.Field("profile", message.profile);
  codec.Field("seconds", message.seconds);
  codec.Field("least_wait", message.least_wait);
  codec.Field("most_wait", message.most_wait);
  codec.Field("samples", message.samples);
  codec.Field("cpu", message.cpu);
}

void Map(Codec& codec, ProcessOrder& message) {
  codec.Type(ProcessOrder::kType);
  codec.Field("print", message.print);
  codec.Field("read_gpu_memory", message.read_gpu_memory);
}

void Map(Codec& codec, GpuMemory& message) {
  codec.Field("index", message.index);
  codec.Field("free_bytes", message.free_bytes);
  codec.Field("total_bytes", message.total_bytes);
}

void Map(Codec& codec, ProcessReport& message) {
  codec.Type(ProcessReport::kType);
  codec.Field("libraries", message.libraries);
  codec.Field("blas_kernel", message.blas_kernel);
  codec.Field("cpu_time", message.cpu_time);
  codec.Field("waited", message.waited);
  codec.Field("gpu_memory", message.gpu_memory);
}

}  // namespace peakgate
