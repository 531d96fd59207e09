#include "store/records/secrets.h"

#include <gmock/gmock.h>

namespace peakgate {
namespace {

TEST(Secrets, CommandKeepsItsProgramAndSwitchesAlone) {
  const std::string hidden = CommandWithoutSecrets(
      "train -v --dry-run --token=s3cret -ps3cret --key s3cret https://me:s3cret@host KEY=s3cret");
  EXPECT_THAT(hidden,
              testing::MatchesRegex("train -v --dry-run --token=<.{8}> <.{8}> --key( <.{8}>){3}"));
  EXPECT_EQ(CommandWithoutSecrets(hidden), hidden);
  EXPECT_NE(CommandWithoutSecrets("train --size=2"), CommandWithoutSecrets("train --size=3"));
}

TEST(Secrets, FlagsLoseOnlyTheValuesOfDefinitions) {
  const std::string own =
      "-O3 -march=native -DNDEBUG -DFAST=1 -isystem /opt/include --param max-unroll-times=4";
  EXPECT_EQ(FlagsWithoutSecrets(own), own);
  for (const char* flags : {"-DKEY=s3cret", "-D KEY=s3cret", "-DKEY=\"a -s3cret\"",
                            "-Wp,-DKEY=s3cret", "-Xcompiler=-DKEY=s3cret",
                            "--define-macro=KEY=s3cret", "-O2;KEY=s3cret", "SHELL:-DKEY=s3cret"}) {
    const std::string hidden = FlagsWithoutSecrets(flags);
    EXPECT_THAT(hidden, testing::AllOf(testing::HasSubstr("KEY=<"),
                                       testing::Not(testing::HasSubstr("s3cret"))));
    EXPECT_EQ(FlagsWithoutSecrets(hidden), hidden);
  }
}

}  // namespace

}  // namespace peakgate
