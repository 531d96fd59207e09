#include "store/records/record.h"

#include <clocale>
#include <locale>

#include "core/system/text.h"
#include "examples.h"

namespace peakgate {
namespace {

std::string FormatOneText() {
  return ReplaceAll(ReadFile(fs::path(PEAKGATE_BASELINE_FIXTURES) / "format_1.json"), "\r", "");
}

Record ParseText(const std::string& text) { return ParseRecord(text, "r.json"); }

std::string ErrorWith(std::string_view from, std::string_view to) {
  return ErrorTextOf([&] { ParseText(ReplaceAll(FormatOneText(), from, to)); });
}

// Later formats only add keys.
std::string FormatOneAsLatest() {
  return ReplaceAll(FormatOneText(), R"("format": 1)", R"("format": 5)");
}

TEST(Record, KeepsWhatWasAcceptedAndRemoved) {
  Record record = ParseText(FormatOneText());
  Recording& recording = record.recordings.front();
  StoredFigures& figures = recording.workloads.begin()->second;
  figures.limit = 0.05;
  figures.changes = 3;
  figures.ratio = 1.25;
  figures.earlier_changes = {{kExampleCommit, 1.5}};
  figures.is_change = true;
  figures.since_base = {kExampleCommit, 1.875};
  recording.workloads["Wide"] = {
      .test = "Wide", .processes = 1, .cores = 1, .changes = 1, .error = "no AVX-512"};
  recording.removed = {{"Old.Test", 2}};
  EXPECT_EQ(ParseText(FormatRecord(record)), record);
}

TEST(Record, FormatTwoOpensAsItIs) {
  const std::string text =
      ReplaceAll(ReplaceAll(FormatOneText(), R"("format": 1)", R"("format": 2)"), R"("cores":)",
                 R"("changes": 2, "cores":)");
  EXPECT_EQ(ParseText(text).recordings.front().workloads.begin()->second.changes, 2);
}

TEST(Record, OneThatHoldsASecretOpensWithoutShowingIt) {
  Record record = ParseText(FormatOneText());
  record.recordings.front().environment.flags = "-O2 -DKEY=s3cret";
  record.recordings.front().workloads.begin()->second.work.command = "train --token s3cret";
  const std::string text = FormatRecord(record);
  ASSERT_THAT(text, HasSubstr("s3cret"));
  EXPECT_THAT(FormatRecord(ParseText(text)),
              testing::AllOf(HasSubstr("-O2 -DKEY=<"), testing::Not(HasSubstr("s3cret"))));
}

TEST(Record, FormatFourKeepsARateAndACountOfZeroAndFormatThreeOpensAsItIs) {
  Record record = ParseText(ReplaceAll(FormatOneText(), R"("format": 1)", R"("format": 3)"));
  EXPECT_EQ(record, ParseText(FormatOneText()));
  auto& workloads = record.recordings.front().workloads;
  workloads["train"] = {
      .test = "train", .work = {.command = "train --fast"}, .amount = 1.0 / 64, .metric = "rate"};
  workloads["A.B @allocations"] = {.test = "A.B", .metric = "allocations", .calls = 512};
  workloads["A.B @instructions"] = {.test = "A.B", .amount = 123456789.5, .metric = "instructions"};
  const std::string text = FormatRecord(record);
  EXPECT_THAT(text, HasSubstr(R"("amount": 64.0)"));
  EXPECT_EQ(ParseText(text), record);
  EXPECT_THAT(ErrorTextOf([&] { ParseText(ReplaceAll(text, R"("rate")", R"("joules")")); }),
              HasSubstr("the name of a metric"));
}

TEST(Record, FormatThreeKeepsTheInputsThatAWorkloadStillHas) {
  Record record = ParseText(FormatOneText());
  Recording& recording = record.recordings.front();
  recording.workloads.begin()->second.inputs = "ab12";
  recording.inputs["ab12"] = {{"<build>/plugin.so"}, {"<source>/a.txt"}, {"~/.rc"}, {"SIZE"}};
  const Record expected = record;
  recording.inputs["cd34"] = {.variables = {"OF_A_REPLACED_WORKLOAD"}};
  EXPECT_EQ(ParseText(FormatRecord(record)), expected);
}

TEST(Record, FormatOneReadsAsItAlwaysDid) {
  const Recording recording{
      .time = "2026-01-31T12:00:00Z",
      .reason = "Bounds checks for naïve callers",
      .environment = {.compiler = "GNU 12.2.0",
                      .configuration = "Release",
                      .flags = "-O3 -I<source>/include",
                      .libraries = {{"libopenblas.so.0",
                                     {"libopenblasp-r0.3.21.so",
                                      "00112233445566778899aabbccddeeff"}}},
                      .variables = {{"OMP_NUM_THREADS", "8"}}},
      .snapshot = "ffeeddccbbaa99887766554433221100",
      .workloads = {
          {"Blas.Dgemm", {"Blas.Dgemm", {17179869184, "fp64"}, true, 0.04125, 0.012, 5, 8}},
          {"Stream.Triad",
           {"Stream.Triad", {0, "", 393216, 16384, 0.99, true}, false, 1.5e-5, 0, 5, 1}}}};
  const Record expected{
      .suite = "blas_perf",
      .commit = kExampleCommit,
      .source_hash = "0f1e2d3c4b5a69788796a5b4c3d2e1f0",
      .fingerprint = {"example-cpu-8c-0123abcd", "Example CPU, AVX2", 8, "32 KiB, 1 MiB", 32},
      .recordings = {recording}};
  EXPECT_EQ(ParseText(FormatOneText()), expected);
  EXPECT_EQ(FormatRecord(expected), FormatOneAsLatest());
}

TEST(Record, TimesAreRoundedAndDeclaredWorkIsExact) {
  Record record = ExampleRecord(kExampleCommit);
  StoredFigures& figures = record.recordings[0].workloads["A"];
  figures.amount = 1.23456789e-9;
  figures.work.items = 1e17 / 3;
  const StoredFigures read = ParseText(FormatRecord(record)).recordings[0].workloads["A"];
  EXPECT_EQ(read.amount, 1.235e-9);
  EXPECT_EQ(read.work, figures.work);
}

TEST(Record, CrlfAndByteOrderMarkReadTheSame) {
  EXPECT_EQ(ParseText("\xEF\xBB\xBF" + ReplaceAll(FormatOneText(), "\n", "\r\n")),
            ParseText(FormatOneText()));
}

TEST(Record, ConflictMarkersNameFileAndLine) {
  EXPECT_THAT(ErrorWith("  \"format\": 1,\n", "<<<<<<< HEAD\n=======\n>>>>>>> topic\n"),
              HasSubstr("r.json:10: holds git conflict markers"));
}

TEST(Record, NewerFormatAsksForAnUpgradeWhateverElseItHolds) {
  EXPECT_THAT(ErrorTextOf([] { ParseText(R"({"format": 6, "runs": []})"); }),
              AllOf(HasSubstr("r.json: has format 6"), HasSubstr("upgrade peakgate")));
}

TEST(Record, LfsPointerSaysHowToGetTheFile) {
  EXPECT_THAT(ErrorTextOf([] { ParseText("version https://git-lfs.github.com/spec/v1\n"); }),
              HasSubstr("git lfs pull"));
}

TEST(Record, WrongValueIsNamed) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"0.04125", "0", "/recordings/0/workloads/Blas.Dgemm/seconds is 0; it must be above zero"},
      {"0.04125", "-1", "seconds is -1"},
      {"0.04125", "\"0,04\"", "seconds is \"0,04\""},
      {"0.04125", "null", "seconds is missing"},
      {"0.04125", "1e999", "too large"},
      {"0.04125", "NaN", "not valid JSON"},
      {"0.99", "99", "percentile is 99"},
      {"\"cores\": 8", "\"cores\": 1.5", "cores is 1.5"},
      {"\"cores\": 8", "\"cores\": 1e30", "a whole number"},
      {"false", "0", "true or false"},
      {"\"format\": 1", "\"format\": 0", "format is 0"},
      {"\"format\": 1,", "", "format is missing"},
      {"\"flops\"", "\"flop\"", "flop is an unknown key"},
      {"\"reason\"", "\"command\"", "command is an unknown key"},
      {"2026-01-31T12:00:00Z", "yesterday", "time is \"yesterday\""},
      {kExampleCommit, "--help", "a full commit id"},
      {"ffeeddcc", "../../", "snapshot is"},
      {"libopenblasp", "/tmp/libopenblasp", "without a folder"},
      {"libopenblas.so.0", "../libopenblas.so.0", "without a folder"},
      {"blas_perf", "../x", "a file name"},
      {"example-cpu-8c-0123abcd", "..", "a folder name"}};
  for (const auto& [from, to, message] : cases) {
    EXPECT_THAT(ErrorWith(from, to),
                AllOf(HasSubstr("r.json"), HasSubstr(message), HasSubstr("record again")));
  }
}

TEST(Record, KeyInTwoRecordingsIsAnError) {
  Record record = ExampleRecord(kExampleCommit);
  record.recordings.push_back(record.recordings[0]);
  EXPECT_THAT(ErrorTextOf([&] { ParseText(FormatRecord(record)); }), HasSubstr("two recordings"));
}

TEST(Record, FileCutOffAnywhereIsAnError) {
  const std::string text = FormatOneText();
  for (std::size_t size = 0; size + 1 < text.size(); size += 7) {
    EXPECT_THAT(ErrorTextOf([&] { ParseText(text.substr(0, size)); }), HasSubstr("r.json:"))
        << size;
  }
}

TEST(Record, NeverCarriesALoaderVariableOrASecret) {
  const Record read = ParseText(ReplaceAll(FormatOneText(), "OMP_NUM_THREADS", "LD_PRELOAD"));
  EXPECT_THAT(read.recordings[0].environment.variables, IsEmpty());

  Record record = ExampleRecord(kExampleCommit);
  record.recordings[0].environment.variables["API_TOKEN"] = "secret";
  EXPECT_EQ(FormatRecord(record), FormatRecord(ExampleRecord(kExampleCommit)));
}

TEST(Record, MustAgreeWithItsPath) {
  const auto error_at = [](const fs::path& hardware, const std::string& commit, const char* name) {
    return ErrorTextOf([&] { ParseRecord(FormatOneText(), "store" / hardware / commit / name); });
  };
  const char* ours = "example-cpu-8c-0123abcd";
  EXPECT_EQ(error_at(ours, kExampleCommit, "blas_perf.json"), "(no error)");
  EXPECT_THAT(error_at(ours, kExampleCommit, "other.json"), HasSubstr("/suite is"));
  EXPECT_THAT(error_at(ours, std::string(40, 'a'), "blas_perf.json"), HasSubstr("/commit is"));
  EXPECT_THAT(error_at("other", kExampleCommit, "blas_perf.json"), HasSubstr("/fingerprint/id is"));
}

TEST(Record, FileOverTheLimitIsRefused) {
  const TemporaryFolder folder;
  WriteFileAtomically(folder.path() / "r.json", FormatOneText());
  fs::resize_file(folder.path() / "r.json", kMaxRecordBytes + 1);
  EXPECT_THAT(ErrorTextOf([&] { ReadRecord(folder.path() / "r.json"); }), HasSubstr("limit"));
}

[[noreturn]] void RewriteInLocale(const fs::path& folder, const char* name) {
  const VariableInScope locales("LOCPATH", folder);
  std::locale::global(std::locale(name));
  const bool commas = *std::localeconv()->decimal_point == ',';
  std::_Exit(commas && FormatRecord(ParseText(FormatOneText())) == FormatOneAsLatest() ? 0 : 1);
}

TEST(Record, LocaleWithDecimalCommasChangesNothing) {
  const TemporaryFolder folder;
  ErrorTextOf([&] {
    RunCaptured({{"localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder.path() / "commas"}});
  });
  if (!fs::exists(folder.path() / "commas/LC_NUMERIC")) {
    GTEST_SKIP() << "localedef cannot make a German locale; install the package `locales`";
  }
  EXPECT_EXIT(RewriteInLocale(folder.path(), "commas"), testing::ExitedWithCode(0), "");
}

TEST(Record, DeclaredWorkReadsAsAPhrase) {
  EXPECT_EQ(Describe(DeclaredWork{}), "no declared work");
  EXPECT_EQ(Describe(DeclaredWork{.flops = 2.1e6, .precision = "fp64", .items = 4096}),
            "2.1e+06 fp64 FLOP, 4096 items");
}

}  // namespace
}  // namespace peakgate
