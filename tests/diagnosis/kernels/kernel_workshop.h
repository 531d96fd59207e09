#pragma once

#include <gmock/gmock.h>

#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/kernels/example_kernels.h"
#include "diagnosis/workshop.h"

namespace peakgate {

// TEST_NVCC names another toolkit's, as scripts/check-toolkits does.
inline std::string Nvcc() { return GetVariable("TEST_NVCC").value_or(kNvcc); }

class KernelWorkshop : public testing::Test, public Workshop {
 protected:
  KernelWorkshop() {
    Write("sound.cu", GemmSource());
    Write("tight.cu", GemmSource(4));
    Write("sound.hip", GemmSource());
    Write("tight.hip", GemmSource(8));
  }
};

}  // namespace peakgate
