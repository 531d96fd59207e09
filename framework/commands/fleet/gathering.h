#pragma once

#include <string>
#include <vector>

#include "commands/fleet/node.h"

// The judgement of a fleet, as a pure function of its nodes.
namespace peakgate::fleet {

struct Shortfall {
  bool of_spec = false;  // an assertion failed; otherwise the node is slower than its peers
  std::string suite;
  std::string subject;
  std::string text;
  double share_of_peers = 0;  // unless it is of spec
};

struct NodeVerdict {
  Job job;
  std::string group;  // empty when its hardware is not known
  std::vector<Shortfall> shortfalls;
  std::vector<std::string> notes;
  std::vector<ResultFinding> findings;
  // For a node with a shortfall or a note: a typical node, and what differs. A is this node.
  std::string reference;
  std::vector<PlatformDifference> differences;
};

// Nodes with the same hardware and the same build of the suites.
struct Group {
  std::string name;
  std::string fingerprint;
  std::string gpu;
  std::string commit;
  std::vector<std::string> nodes;
};

struct Survey {
  std::vector<NodeVerdict> nodes;
  std::vector<Group> groups;  // the largest first
};

Survey SurveyNodes(const std::vector<Node>& nodes, double tolerance);

int ExitStatusOf(const Survey& survey);

}  // namespace peakgate::fleet
