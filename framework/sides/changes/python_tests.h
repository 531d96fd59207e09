#pragma once

#include "core/settings/suite.h"
#include "sides/changes/test_files.h"

namespace peakgate {

// The "benchmark_dir" of the asv.conf.json in the suite's working folder, or in one below it.
fs::path AsvFolderOf(const Suite& suite);

// Of a pytest or an asv suite.
TestFiles PythonTestFiles(const ChangedFiles& changed, const Suite& suite);

}  // namespace peakgate
