#pragma once

#include <string>

namespace peakgate {

// What is stored or shown of a text that may hold a secret. A value becomes a short hash, such as
// <1a2b3c4d>, which still tells whether it has changed. To do it twice changes nothing.

// Of one value; a switch such as ON stays.
std::string Hidden(const std::string& value);
// Of a command line, the program and the switches stay.
std::string CommandWithoutSecrets(const std::string& command);

// Of compiler flags, all stays but the values of definitions, unless those are switches.
std::string FlagsWithoutSecrets(const std::string& flags);

}  // namespace peakgate
