#include "subjects/harness_files/catch2_xml.h"

#include <expat.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate::harness_files {
namespace {

constexpr std::string_view kXmlBlanks = " \t\r\n";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ2-";
constexpr const char* kRootTags = "Catch2TestRun:Catch";
constexpr const char* kResultTags =
    "TestCase:Section:BenchmarkResults:mean:standardDeviation:failed:Expression:OverallResult:"
    "OverallResults";
// Catch2 writes each of these at once, so no output of the program is inside.
constexpr const char* kMessageTags = "Original:Expanded:Exception:Failure:FatalErrorCondition:Skip";

std::string_view WordAt(std::string_view text) {
  return text.substr(0, text.find_first_not_of(kLetters));
}

// Of the attributes at the front of the text, each with the blanks before it.
std::size_t LengthOfAttributes(std::string_view text) {
  for (std::size_t length = 0;;) {
    const std::size_t key = text.find_first_not_of(kXmlBlanks, length);
    if (key == length || key >= text.size()) return length;
    const std::size_t equals = key + WordAt(text.substr(key)).size();
    const std::string_view opening = text.substr(equals, 2);
    if (equals == key || (opening != "=\"" && opening != "='")) return length;
    const std::size_t close = text.find_first_of(std::string{opening[1], '<'}, equals + 2);
    if (close >= text.size() || text[close] == '<') return length;
    length = close + 1;
  }
}

std::size_t FindRoot(std::string_view text) {
  for (std::size_t at = text.find("<Catch"); at < text.size(); at = text.find("<Catch", at + 1)) {
    const std::string_view tag = WordAt(text.substr(at + 1));
    const std::string_view rest = text.substr(at + 1 + tag.size());
    if (MatchesFilter(tag, kRootTags) && (LengthOfAttributes(rest) > 0 || rest.starts_with('>'))) {
      return at;
    }
  }
  return std::string_view::npos;
}

// Copies Catch2's own tags, and drops all between them. Each line keeps its number.
class TagSieve {
 public:
  TagSieve(std::string_view text, std::string name) : rest_(text), name_(std::move(name)) {}

  std::string Sift() {
    Drop(FindRoot(rest_));
    do {
      if (rest_.empty()) return CloseAfterCrash();
      if (!CopyTag() && !CopyPlan()) Drop(1);
    } while (!open_.empty() || !has_begun_);
    if (FindRoot(rest_) < rest_.size()) {
      throw Error("{}:{}: a second report follows the first; keep one in a file", name_, Line());
    }
    return std::move(xml_);
  }

 private:
  std::ptrdiff_t Line() const { return 1 + std::count(xml_.begin(), xml_.end(), '\n'); }

  void Copy(std::size_t length) {
    xml_ += rest_.substr(0, length);
    rest_.remove_prefix(std::min(length, rest_.size()));
  }

  void Drop(std::size_t length) {
    const std::string_view dropped = rest_.substr(0, length);
    xml_.append(std::count(dropped.begin(), dropped.end(), '\n'), '\n');
    rest_.remove_prefix(dropped.size());
  }

  bool CopyTag() {
    if (!rest_.starts_with('<')) return false;
    if (rest_.starts_with("</")) return CopyEndTag();
    const std::string tag(WordAt(rest_.substr(1)));
    const bool is_message = MatchesFilter(tag, kMessageTags);
    if (!is_message && !MatchesFilter(tag, has_begun_ ? kResultTags : kRootTags)) return false;
    if (is_message && !has_begun_) return false;
    const std::size_t attributes = LengthOfAttributes(rest_.substr(1 + tag.size()));
    const std::size_t end = 1 + tag.size() + attributes;
    const std::string_view after =
        rest_.substr(std::min(rest_.find_first_not_of(kXmlBlanks, end), rest_.size()));
    const bool is_empty = after.starts_with("/>") && tag != "BenchmarkResults";
    // Only that tag is still open while the benchmark runs.
    if (!is_empty && !after.starts_with('>') && tag != "BenchmarkResults") return false;
    if (attributes == 0 && has_begun_ && !MatchesFilter(tag, "Original:Expanded")) return false;
    // Elements that a failure left open make the end tags unfit, so the totals end their element.
    if (tag == "TestCase") CloseWhile("*-Catch*");
    if (tag == "OverallResult") CloseWhile("*-Catch*:TestCase");
    if (tag == "OverallResults") CloseWhile("*-Catch*:TestCase:Section");
    Copy(end);
    xml_ += is_empty ? "/>" : ">";
    has_begun_ = true;
    has_crashed_ |= tag == "FatalErrorCondition";
    if (!is_empty) open_.push_back(tag);
    if (open_.size() > 64) throw Error("{}:{}: is nested too deeply", name_, Line());
    if (tag == "OverallResults" && open_.back() == "Section") Close();
    if (is_message && !is_empty) {
      Drop(rest_.find('>') + 1);
      Copy(rest_.find('<'));
    }
    return true;
  }

  bool CopyEndTag() {
    const std::string_view tag = WordAt(rest_.substr(2));
    if (!has_begun_ || !rest_.substr(2 + tag.size()).starts_with('>')) return false;
    if (tag == open_.front()) {
      CloseWhile("*");
    } else if (tag == open_.back() && !MatchesFilter(tag, "TestCase:Section")) {
      Close();
    } else {
      return false;
    }
    Drop(tag.size() + 3);
    return true;
  }

  void Close() {
    xml_ += fmt::format("</{}>", open_.back());
    open_.pop_back();
  }

  void CloseWhile(std::string_view filter) {
    while (!open_.empty() && MatchesFilter(open_.back(), filter)) Close();
  }

  bool CopyPlan() {
    const std::size_t length = rest_.starts_with(" samples=") ? LengthOfAttributes(rest_) : 0;
    if (length == 0 || !has_begun_ || open_.back() != "BenchmarkResults") return false;
    xml_ += "<Plan";
    Copy(length);
    xml_ += "/>";
    return true;
  }

  std::string CloseAfterCrash() {
    if (!has_crashed_) {
      throw Error(
          "{}:{}: is cut off before its end: the program crashed or was stopped; run it again",
          name_, Line());
    }
    CloseWhile("*");
    return std::move(xml_);
  }

  std::string_view rest_;
  std::string name_;
  std::string xml_;
  std::vector<std::string> open_;
  bool has_begun_ = false;
  bool has_crashed_ = false;
};

struct TreeBuilder {
  XML_Parser parser;
  std::vector<XmlElement> open{1};  // the first holds the root
};

void StartElement(void* data, const XML_Char* tag, const XML_Char** attributes) {
  auto& builder = *static_cast<TreeBuilder*>(data);
  XmlElement& element = builder.open.emplace_back();
  element.tag = tag;
  element.line = static_cast<int>(XML_GetCurrentLineNumber(builder.parser));
  for (; *attributes != nullptr; attributes += 2) element.attributes[attributes[0]] = attributes[1];
}

void EndElement(void* data, const XML_Char* /*tag*/) {
  std::vector<XmlElement>& open = static_cast<TreeBuilder*>(data)->open;
  open[open.size() - 2].children.push_back(std::move(open.back()));
  open.pop_back();
}

void AddText(void* data, const XML_Char* text, int length) {
  static_cast<TreeBuilder*>(data)->open.back().text.append(text, length);
}

}  // namespace

std::string XmlElement::Attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? "" : found->second;
}

const XmlElement* XmlElement::Child(std::string_view child_tag) const {
  const auto found = std::find_if(children.rbegin(), children.rend(),
                                  [&](const XmlElement& child) { return child.tag == child_tag; });
  return found == children.rend() ? nullptr : &*found;
}

bool HasCatch2Report(std::string_view text) { return FindRoot(text) < text.size(); }

XmlElement ParseCatch2Xml(std::string_view bytes, const std::string& name) {
  const std::string text = DecodeText(bytes, name);
  if (!HasCatch2Report(text)) {
    throw Error("{}: holds no XML report of Catch2; write one with -r xml -o FILE", name);
  }
  const std::string xml = RepairUtf8(TagSieve(text, name).Sift());
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate("UTF-8"), XML_ParserFree);
  TreeBuilder builder{.parser = parser.get()};
  XML_SetUserData(parser.get(), &builder);
  XML_SetElementHandler(parser.get(), StartElement, EndElement);
  XML_SetCharacterDataHandler(parser.get(), AddText);
  if (XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), XML_TRUE) !=
      XML_STATUS_OK) {
    throw Error("{}:{}: not valid XML: {}", name, XML_GetCurrentLineNumber(parser.get()),
                XML_ErrorString(XML_GetErrorCode(parser.get())));
  }
  return std::move(builder.open.front().children.front());
}

}  // namespace peakgate::harness_files
