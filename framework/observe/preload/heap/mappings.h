#pragma once

namespace peakgate {

// Reports the pages that have been touched since, of the mappings that reserve no memory.
void RecountMappings();

// The mappings of the library with that code hold blocks, which are counted by themselves.
void IgnoreMappingsOf(const void* allocator);

}  // namespace peakgate
