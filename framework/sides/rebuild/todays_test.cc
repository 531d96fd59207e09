#include "sides/rebuild/todays_test.h"

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {

std::string HashOf(const TestSources& sources) {
  std::string text;
  for (const auto& [name, content] : sources) text += name + HashText(content);
  return HashText(text);
}

void WriteTestSources(const TestSources& sources, const Checkout& old) {
  for (const auto& [name, content] : sources) {
    // A link in the old commit could lead into the user's own files.
    if (!IsInside((old.root / name).parent_path(), old.root))
      throw Error("{}: its path goes through a symbolic link in the old commit", Printable(name));
    WriteFileQuickly(old.root / name, content);
  }
}

std::string RecipeOf(const Suite& today) {
  const fs::path recipe = SuiteFileOf(today).replace_extension(".cmake");
  if (!PathExists(recipe))
    throw Error("{} is missing; run cmake on the build folder again", recipe.string());
  return ReadFile(recipe);
}

void AddRecipe(const std::string& recipe, const Checkout& old, Command& configure) {
  const fs::path file = old.build / "peakgate-recipe.cmake";
  WriteFileQuickly(file, recipe);
  for (std::string& word : configure.arguments) {
    if (word.starts_with("-DCMAKE_PROJECT_INCLUDE:"))
      word = "-DPEAKGATE_USERS_PROJECT_INCLUDE" + word.substr(word.find(':'));
  }
  configure.arguments.push_back("-DCMAKE_PROJECT_INCLUDE:FILEPATH=" + file.native());
}

}  // namespace peakgate
