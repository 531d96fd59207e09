#include "protocol/requests.h"

#include "protocol/codec.h"

namespace peakgate {

void Map(Codec& codec, TestProcess& message) {
  codec.Type(TestProcess::kType);
  codec.Field("pid", message.pid);
  codec.Field("executable", message.executable);
  codec.Field("start_arguments", message.start_arguments);
  codec.Field("start_directory", message.start_directory);
  codec.Field("start_variables", message.start_variables);
  codec.Field("directory", message.directory);
  codec.Field("variables", message.variables);
  codec.Field("test", message.test);
  codec.Field("test_number", message.test_number);
  codec.Field("random_seed", message.random_seed);
  codec.Field("earlier_tests", message.earlier_tests);
  codec.Field("set_up_time", message.set_up_time);
  codec.Field("gpus", message.gpus);
  codec.Field("gpus_of_test", message.gpus_of_test);
}

void Map(Codec& codec, Thrown& message) {
  codec.Type(Thrown::kType);
  codec.Field("kind", message.kind);
  codec.Field("text", message.text);
  codec.Field("gpu_fault", message.gpu_fault);
}

void Map(Codec& codec, AssertionRequest& message) {
  codec.Type(AssertionRequest::kType);
  codec.Field("name", message.name);
  codec.Field("file", message.file);
  codec.Field("line", message.line);
  codec.Field("workloads", message.workloads);
  codec.Field("expressions", message.expressions);
  codec.Field("limit", message.limit);
  codec.Field("metric", message.metric);
  codec.Field("worker_key", message.worker_key);
  codec.Field("required_gpus", message.required_gpus);
  codec.Field("fault", message.fault);
}

void Map(Codec& codec, TestEnd& message) {
  codec.Type(TestEnd::kType);
  codec.Field("failed", message.failed);
  codec.Field("skipped", message.skipped);
  codec.Field("message", message.message);
  codec.Field("file", message.file);
  codec.Field("line", message.line);
  codec.Field("gpu_fault", message.gpu_fault);
}

void Map(Codec& codec, ReplayAheadRequest& message) {
  codec.Type(ReplayAheadRequest::kType);
  codec.Field("tests", message.tests);
  codec.Field("all_workloads", message.all_workloads);
}

void Map(Codec& codec, Property& message) {
  codec.Field("name", message.name);
  codec.Field("value", message.value);
}

void Map(Codec& codec, VerdictAnswer& message) {
  codec.Type(VerdictAnswer::kType);
  codec.Field("failed", message.failed);
  codec.Field("failure_written", message.failure_written);
  codec.Field("message", message.message);
  codec.Field("why_unjudged", message.why_unjudged);
  codec.Field("properties", message.properties);
}

void Map(Codec& codec, GpuQuestion& message) {
  codec.Type(GpuQuestion::kType);
  codec.Field("kind", message.kind);
  codec.Field("index", message.index);
  codec.Field("precision", message.precision);
  codec.Field("unit", message.unit);
  codec.Field("level", message.level);
}

void Map(Codec& codec, GpuAnswer& message) {
  codec.Type(GpuAnswer::kType);
  codec.Field("why_missing", message.why_missing);
  codec.Field("holders", message.holders);
  codec.Field("generation", message.link.generation);
  codec.Field("width", message.link.width);
  codec.Field("power_limit_watts", message.power_limit_watts);
  codec.Field("peak", message.peak);
}

void Map(Codec& codec, MeasureStep& message) {
  codec.Type(MeasureStep::kType);
  codec.Field("kind", message.kind);
  codec.Field("workload", message.workload);
}

void Map(Codec& codec, MeasureAnswer& message) {
  codec.Type(MeasureAnswer::kType);
  codec.Field("budget", message.budget);
  codec.Field("throttled_share", message.throttled_share);
}

}  // namespace peakgate
