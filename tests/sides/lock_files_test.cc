#include "sides/changes/lock_files.h"

#include <gtest/gtest.h>

#include "base/strings.h"

namespace peakgate {
namespace {

std::string EntriesIn(const std::string& file, const std::string& bytes) {
  std::vector<std::string> texts;
  for (const auto& [name, requirements] : ParseLockFile(file, bytes)) {
    for (const Requirement& one : requirements) texts.push_back(name + " " + TextOf(one));
  }
  return Join(texts, "; ");
}

struct LockSample {
  const char* file;
  const char* text;
  const char* entries;
};

constexpr LockSample kLockSamples[] = {
    // NOLINT(modernize-avoid-c-arrays)
    {"requirements/base.txt",
     "-r more.txt\n# a==1\nNum_Py[all] == 2.1 ; os_name=='posix' \\\n  --hash=sha256:0 # via x\n"
     "scipy >= 1.2, <2\nsix\n./wheels/dep_x-1.0-py3-none-any.whl\n-e .\n",
     "dep-x 1.0; num-py 2.1; scipy <2,>=1.2; six any version"},
    {"uv.lock",
     "version = 1\n[[package]]\nname = \"me\"\nversion = \"0.1\"\nsource = { editable = \".\" }\n"
     "[[package]]\nname = \"numpy\"\nversion = \"2.1.0\"\nwheels = [\n  { url = \"x\" },\n]\n",
     "numpy 2.1.0"},
    {"poetry.lock",
     "[[package]]\nname = \"numpy\"\nversion = \"2.1.0\"\n[package.dependencies]\nname = \"1\"\n",
     "numpy 2.1.0"},
    {"environment.yml",
     "channels:\n  - conda-forge\ndependencies:\n  - python=3.12\n  - 'libblas=*=*netlib'\n"
     "  - conda-forge::numpy 2.1 py_0\n  - mkl>=2024\n  - pip:\n    - six==1.16\nprefix: /x\n",
     "libblas *netlib; mkl >=2024; numpy 2.1 py_0; python 3.12.*; six 1.16"},
    {"conda-linux-64.lock", "@EXPLICIT\nhttps://c/linux-64/py-lib-1.2-h0_1.tar.bz2#0a\n",
     "py-lib 1.2 h0_1"},
    {"conda-lock.yml",
     "package:\n- name: zlib\n  url: https://c/linux-64/zlib-1.3-h0.conda\n"
     "- name: zlib\n  url: https://c/osx-arm64/zlib-1.2-h1.conda\n",
     "zlib 1.3 h0"},
    {"pixi.lock",
     "packages:\n- conda: https://c/linux-64/zlib-1.3-h0.conda\n  depends:\n  - libc >=2\n"
     "- pypi: https://p/torch-2.1%2Bcpu-cp312-cp312-linux_x86_64.whl\n",
     "torch 2.1+cpu; zlib 1.3 h0"},
    {"conanfile.txt",
     "[requires]\nzlib/1.3@me/stable#0a\nfmt/[>=9 <11]\n[tool_requires]\ncmake/3.2\n",
     "fmt <11,>=9; zlib 1.3"},
    {"conanfile.py", "exports = \"src/*\"\nself.requires('zlib/1.3')  # 'fmt/9'\n", "zlib 1.3"},
    {"conan.lock", R"({"requires": ["zlib/1.3#0a%17.5", "fmt/9#0b%17.6"]})", "fmt 9; zlib 1.3"},
    {"vcpkg.json",
     R"({"dependencies": ["a", {"name": "fmt", "version>=": "9#1"}, {"name": "zlib", "version>=": "1"}],
         "overrides": [{"name": "zlib", "version": "1.3"}]})",
     "fmt >=9; zlib 1.3"},
    {"vcpkg.json", "{\"dependencies\": 1", ""},
    {"notes.txt", "numpy==1", ""},
};

TEST(LockFiles, EachFormatGivesItsEntriesHoweverItWasSaved) {
  for (const auto& [file, text, entries] : kLockSamples) {
    const std::string crlf = ReplaceAll(text, "\n", "\r\n");
    std::string utf16 = "\xFF\xFE";
    for (const char c : crlf) utf16 += {c, '\0'};
    for (const std::string& bytes : {std::string(text), "\xEF\xBB\xBF" + crlf, utf16})
      EXPECT_EQ(EntriesIn(file, bytes), entries) << file;
  }
}

TEST(LockFiles, FileThatIsCutAnywhereIsRead) {
  for (const auto& [file, text, entries] : kLockSamples) {
    for (std::string start = text; !start.empty(); start.pop_back())
      EXPECT_NO_THROW(EntriesIn(file, start)) << start;
  }
}

TEST(LockFiles, AddressIsNeverShown) {
  const auto entry = [](const std::string& commit) {
    return EntriesIn("requirements.txt", "dep @ git+https://me:secret@host/dep@" + commit);
  };
  EXPECT_NE(entry("a"), entry("b"));
  EXPECT_EQ(entry("a").find("secret"), std::string::npos);
}

TEST(Requirements, VersionMeetsTheConditionsOfEachPackageManager) {
  for (const char* versions : {"", "==2.10", "==2.*", ">2.9,<3", "~=2.1", "^2.1", "~2.10", "!=2.1",
                               ">2.10rc1", "==1|>=2", "==2.10.0+cpu"})
    EXPECT_TRUE(Meets({.version = "2.10.0+cpu"}, {versions})) << versions;
  for (const char* versions : {"==2.1", "==2.1.*", "<2.10", "~=2.1.0", "^1.1", "~2.9", "!=2.*",
                               ">=2.10.post1", "==2.10.0+cu121"})
    EXPECT_FALSE(Meets({.version = "2.10.0+cpu"}, {versions})) << versions;
  EXPECT_FALSE(Meets({.version = "3.9", .build = "8_openblas"}, {.build = "*netlib"}));
}

}  // namespace
}  // namespace peakgate
