#include "sim/io/csv_field.h"

#include "sim/io/text.h"

namespace crosstile {

std::string csv_field(std::string text, std::string_view separators) {
    if (text.find_first_of("=+-@\t\r") == 0) {
        text.insert(0, 1, '\'');
    }
    if (text.find_first_of(std::string("\"\r\n").append(separators)) == std::string::npos) {
        return text;
    }
    return std::string("\"").append(joined(split(text, '"'), "\"\"")).append("\"");
}

}  // namespace crosstile
